package dev.ratelimit.internal.config;

import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.HeaderStyle;
import dev.ratelimit.internal.rule.FailurePolicy;
import dev.ratelimit.internal.rule.RuleDefinition;
import dev.ratelimit.internal.rule.StoreType;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code ratelimit}.
 *
 * @param enabled Whether anything is limited. If not, an injected RateLimiter admits everything.
 * @param store Where usage is kept. An application's own store bean replaces redis and jdbc.
 * @param algorithm Algorithm of the rules that name none.
 * @param failurePolicy What the rules that set none do when the store fails.
 * @param clientIdHeader Header that carries the API key, for the client-id key source.
 * @param trustedProxies Addresses and CIDR ranges whose forwarding header is believed.
 * @param forwardedHeader Header in which the proxies name the client, such as Forwarded or
 *     CF-Connecting-IP. X-Forwarded-For by default, unless Boot is set to read Forwarded.
 * @param ipv6Prefix IPv6 addresses within one prefix of this length are one client.
 * @param exempt Addresses and CIDR ranges that no rule limits.
 * @param headers Families of quota headers to send.
 * @param quotaPath Path at which callers are served their own quotas. None by default.
 * @param maxWaiting Most requests that wait at once; further ones are refused. By default half the
 *     server's threads, or 10,000 on virtual threads and WebFlux.
 * @param lease Lease of the rules that name none: auto, none, or the most permits to take from a
 *     shared store at once. It passes over rules whose promise a lease would weaken.
 * @param memory The memory store.
 * @param redis The Redis store.
 * @param jdbc The SQL store.
 * @param rules Rules by name, or a list of rules that each have a name.
 */
@ConfigurationProperties("ratelimit")
public record RateLimitProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("memory") StoreType store,
    @DefaultValue("sliding-window") String algorithm,
    @DefaultValue("local") FailurePolicy failurePolicy,
    @DefaultValue("X-API-Key") String clientIdHeader,
    @DefaultValue List<String> trustedProxies,
    @Nullable ForwardedHeader forwardedHeader,
    @DefaultValue("64") int ipv6Prefix,
    @DefaultValue List<String> exempt,
    @DefaultValue("x-ratelimit") Set<HeaderStyle> headers,
    @Nullable String quotaPath,
    @Nullable Integer maxWaiting,
    @DefaultValue("none") String lease,
    @DefaultValue Memory memory,
    @DefaultValue Redis redis,
    @DefaultValue Jdbc jdbc,
    @DefaultValue Map<String, RuleDefinition> rules) {

  /**
   * The memory store.
   *
   * @param maxKeys Most keys to hold, large states counting for more. By default what fits in a
   *     tenth of the maximum heap.
   */
  public record Memory(@Nullable Long maxKeys) {}

  /**
   * The Redis store.
   *
   * @param timeout Longest that a request waits for Redis, whatever Redis does.
   * @param keyPrefix Start of every key. By default spring.application.name, or else "rl".
   * @param localRefusals Whether an instance repeats Redis's refusal of a key without asking again,
   *     for at most a second.
   * @param url A Redis for the limiter alone, as redis://user:password@host:port/database, or
   *     rediss:// for TLS. By default the application's Redis.
   * @param partitions Number of hash slots that hold all keys. With 1, a Cluster batches and is
   *     atomic as a single server is. By default each client has its own slot.
   */
  public record Redis(
      @DefaultValue("250ms") Duration timeout,
      @Nullable String keyPrefix,
      @DefaultValue("true") boolean localRefusals,
      @Nullable String url,
      @Nullable Integer partitions) {

    /** Leaves out the URL, which may hold a password. */
    @Override
    public String toString() {
      return "Redis" + Arrays.asList(timeout, keyPrefix, localRefusals, partitions);
    }
  }

  /**
   * The SQL store.
   *
   * @param timeout Longest that a request waits for the database, whatever the database does.
   * @param table Table that holds usage, perhaps after a schema and a dot. Created if missing.
   * @param keyPrefix Keeps apart the applications that share the table. By default
   *     spring.application.name, or else "rl".
   * @param localRefusals Whether an instance repeats the database's refusal of a key without asking
   *     again, for at most a second.
   */
  public record Jdbc(
      @DefaultValue("500ms") Duration timeout,
      @DefaultValue("ratelimit_usage") String table,
      @Nullable String keyPrefix,
      @DefaultValue("true") boolean localRefusals) {}
}
