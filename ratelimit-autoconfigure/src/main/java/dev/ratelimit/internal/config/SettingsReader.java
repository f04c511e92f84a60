package dev.ratelimit.internal.config;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.http.HeaderStyle;
import dev.ratelimit.internal.rule.AddressRange;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.store.lease.LeaseSize;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.convert.ConverterNotFoundException;
import org.springframework.core.env.ConfigurableEnvironment;

/** Binds and checks the settings other than the rules, which are {@link RulesReader}'s. */
public final class SettingsReader {

  private static final Log log = LogFactory.getLog(SettingsReader.class);

  private static final Map<String, String> ACCEPTED =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("enabled", "true or false"),
              Map.entry("store", "memory, redis or jdbc"),
              Map.entry("algorithm", "a built-in algorithm or the name of an Algorithm bean"),
              Map.entry("failure-policy", "open, closed or local"),
              Map.entry("client-id-header", "the name of a header"),
              Map.entry("trusted-proxies", "addresses and CIDR ranges"),
              Map.entry(
                  "forwarded-header",
                  "X-Forwarded-For, Forwarded, or a header that holds one address"),
              Map.entry("ipv6-prefix", "a whole number from 1 to 128"),
              Map.entry("exempt", "addresses and CIDR ranges"),
              Map.entry("headers", "any of x-ratelimit and ietf; or none"),
              Map.entry("quota-path", "a path with no pattern, such as /rate_limit"),
              Map.entry("max-waiting", "a whole number of 0 or more"),
              Map.entry("lease", LeaseSize.FORMS),
              Map.entry("memory.max-keys", "a whole number of 1 or more"),
              Map.entry("jdbc.timeout", "10ms to 1m, with its unit, such as 500ms"),
              Map.entry(
                  "jdbc.table", "up to 50 letters, digits and _, perhaps after a schema and a dot"),
              Map.entry("jdbc.key-prefix", "any text"),
              Map.entry("jdbc.local-refusals", "true or false"),
              Map.entry("redis.timeout", "10ms to 1m, with its unit, such as 250ms"),
              Map.entry("redis.key-prefix", "text without spaces or any of { } * ? [ ] \\"),
              Map.entry(
                  "redis.url",
                  "redis://user:password@host:port/database, or rediss:// for TLS; all but"
                      + " the host is optional, and a % is written %25"),
              Map.entry("redis.partitions", "a whole number from 1 to 16384"),
              Map.entry("redis.local-refusals", "true or false")));

  private static final Set<String> LISTS = Set.of("trusted-proxies", "exempt", "headers");

  /** What Kubernetes sets for any service whose name starts with "ratelimit". */
  private static final Pattern SERVICE_LINK = Pattern.compile(".*_(SERVICE_HOST|PORT)(_.*)?");

  /** A setting that may hold a password, even under a misspelt name. */
  private static final Pattern SECRET = Pattern.compile("(?i)(url|uri|password)=|://");

  private final Binder binder;

  /** Each setting's value in the highest source that has it. */
  private final Map<String, String> written = new HashMap<>();

  private SettingsReader(ConfigurableEnvironment environment) {
    // As stripped text: properties keep trailing spaces, and a YAML 56.5 would be cut to 56.
    binder =
        new Binder(
            ConfigurationPropertySources.get(environment),
            value -> environment.resolvePlaceholders(WrittenProperties.text(value)).strip());
    for (WrittenProperties source : WrittenProperties.allOf(environment)) {
      Map<String, String> values = new HashMap<>();
      for (WrittenProperties.Entry entry : source.entries()) {
        String setting = settingOf(entry, source.isEnvironment());
        if (setting != null) {
          values.merge(setting, entry.value(), (first, next) -> first + "," + next);
        } else if (!entry.isOfRules()) {
          reportUnknown(entry, source.isEnvironment());
        }
      }
      written.putAll(values);
    }
    written.replaceAll((setting, value) -> environment.resolvePlaceholders(value));
  }

  public static RateLimitProperties read(ConfigurableEnvironment environment) {
    return new SettingsReader(environment).read();
  }

  private RateLimitProperties read() {
    // The binder would quietly take the default, such as memory for "store: ${STORE:}".
    written.forEach(
        (setting, value) -> require(!value.isBlank() || LISTS.contains(setting), setting));
    RateLimitProperties settings = bind();
    Long maxKeys = settings.memory().maxKeys();

    String prefix = settings.redis().keyPrefix();
    Set<HeaderStyle> headers = settings.headers();
    Integer maxWaiting = settings.maxWaiting();
    require(settings.ipv6Prefix() >= 1 && settings.ipv6Prefix() <= 128, "ipv6-prefix");
    require(maxWaiting == null || maxWaiting >= 0, "max-waiting");
    require(LeaseSize.parse(settings.lease()) != null, "lease");
    require(maxKeys == null || maxKeys >= 1, "memory.max-keys");
    requireTimeout(settings.redis().timeout(), "redis.timeout");
    requireTimeout(settings.jdbc().timeout(), "jdbc.timeout");
    require(settings.jdbc().table().matches("(\\w{1,63}\\.)?\\w{1,50}"), "jdbc.table");
    require(prefix == null || prefix.matches("[^\\s{}*?\\[\\]\\\\]+"), "redis.key-prefix");
    String url = settings.redis().url();
    require(url == null || RedisUrl.parse(url) != null, "redis.url");
    Integer partitions = settings.redis().partitions();
    require(partitions == null || (partitions >= 1 && partitions <= 16_384), "redis.partitions");
    require(headers.stream().allMatch(Objects::nonNull), "headers");
    require(headers.size() <= 1 || !headers.contains(HeaderStyle.NONE), "headers");
    require(settings.clientIdHeader().matches("[\\w.-]+"), "client-id-header");
    String quotaPath = settings.quotaPath();
    require(quotaPath == null || quotaPath.matches("(/[\\w~-][\\w~.-]*)+"), "quota-path");
    AddressRange.parseAll("ratelimit.trusted-proxies", settings.trustedProxies());
    return settings;
  }

  private RateLimitProperties bind() {
    var handler =
        new AbstractBindHandler() {
          @Override
          public <T> @Nullable Bindable<T> onStart(
              ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
            return name.equals(WrittenProperties.PREFIX.append("rules")) ? null : target;
          }

          /** Boot 3 fails on a section with nothing under it. */
          @Override
          public @Nullable Object onFailure(
              ConfigurationPropertyName name,
              Bindable<?> target,
              BindContext context,
              Exception error)
              throws Exception {
            if (error instanceof ConverterNotFoundException
                && target.getType().toClass().isRecord()) {
              return null;
            }
            throw error;
          }
        };
    try {
      Bindable<RateLimitProperties> target = Bindable.of(RateLimitProperties.class);
      return binder
          .bind(WrittenProperties.PREFIX, target, handler)
          .orElseGet(
              () -> new Binder(List.of()).bindOrCreate(WrittenProperties.PREFIX, target, null));
    } catch (BindException e) {
      throw mistake(e.getName().toString().replaceAll("^ratelimit\\.|\\[.*", ""), "cannot be read");
    }
  }

  private static @Nullable String settingOf(WrittenProperties.Entry entry, boolean isEnvironment) {
    String separator = isEnvironment ? "" : ".";
    String spelt = relaxed(entry.words(), separator);
    for (String setting : ACCEPTED.keySet()) {
      String name = Pattern.quote(relaxed(List.of(setting.split("\\.")), separator));
      if (spelt.matches(LISTS.contains(setting) ? name + "(\\.?\\d+)?" : name)) {
        return setting;
      }
    }
    return null;
  }

  private static String relaxed(List<String> words, String separator) {
    return words.stream().map(Names::canonical).collect(Collectors.joining(separator));
  }

  /** A variable only draws a warning, since it may be meant for a placeholder. */
  private static void reportUnknown(WrittenProperties.Entry entry, boolean isEnvironment) {
    String known = "under ratelimit, rules, " + String.join(", ", ACCEPTED.keySet());
    boolean emptySection =
        entry.value().isBlank() && relaxed(entry.words(), ".").matches("memory|redis|jdbc");
    if (!isEnvironment && !emptySection) {
      throw new InvalidConfigurationException(
          entry.name(),
          unlessSecret(entry.name(), entry.value()),
          "there is no such property",
          known);
    }
    if (isEnvironment && !SERVICE_LINK.matcher(entry.name()).matches()) {
      log.warn("The environment variable " + entry.name() + " is no setting. Known: " + known);
    }
  }

  private void requireTimeout(Duration timeout, String setting) {
    long millis = TimeUnit.MILLISECONDS.convert(timeout);
    require(millis >= 10 && millis <= 60_000, setting);
  }

  private static @Nullable String unlessSecret(String name, @Nullable String value) {
    return SECRET.matcher(name + "=" + value).find() ? null : value;
  }

  private void require(boolean condition, String setting) {
    if (!condition) {
      throw mistake(setting, "not a possible value");
    }
  }

  private InvalidConfigurationException mistake(String setting, String problem) {
    return new InvalidConfigurationException(
        "ratelimit." + setting,
        unlessSecret(setting, written.get(setting)),
        problem,
        ACCEPTED.getOrDefault(setting, "see the property reference"));
  }
}
