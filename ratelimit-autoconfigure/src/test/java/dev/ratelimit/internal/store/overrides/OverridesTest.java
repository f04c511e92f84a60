package dev.ratelimit.internal.store.overrides;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.LimitResolver;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.Digests;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Overrides;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.internal.store.redis.RedisSettings;
import dev.ratelimit.internal.store.redis.RedisStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Overrides, bans and pauses in whole applications, on every store. */
@ExtendWith(OutputCaptureExtension.class)
class OverridesTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private final SettableClock clock = new SettableClock(Instant.parse("2030-01-01T00:00:00Z"));
  private final String name = "t" + UUID.randomUUID().toString().replace("-", "");
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  @AfterEach
  void close() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  private <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  private AnnotationConfigApplicationContext context(
      String store, Object connection, RateLimitClock time, String... more) {
    var context = closing(new AnnotationConfigApplicationContext());
    TestPropertyValues.of(
            "ratelimit.store=" + store,
            "spring.application.name=shop",
            "ratelimit.redis.timeout=10s",
            "ratelimit.jdbc.timeout=10s",
            "ratelimit.jdbc.table=" + name,
            "ratelimit.rules.api.key=client-id",
            "ratelimit.rules.api.limit=2",
            "ratelimit.rules.api.window=1m",
            "ratelimit.rules.other.limit=2",
            "ratelimit.rules.other.window=1m")
        .and(more)
        .applyTo(context);
    register(context, connection);
    register(context, time);
    context.registerBean(
        LimitResolver.class, () -> (rule, key) -> key.equals("vip") ? Limit.of(50) : null);
    context.register(RateLimitAutoConfiguration.class);
    context.refresh();
    return context;
  }

  @SuppressWarnings("unchecked")
  private static <T> void register(AnnotationConfigApplicationContext context, T bean) {
    if (bean != null) {
      context.registerBean((Class<T>) bean.getClass(), () -> bean);
    }
  }

  private RateLimiter limiter(String store, Object connection) {
    return context(store, connection, clock).getBean(RateLimiter.class);
  }

  private static LettuceConnectionFactory to(RedisProcess redis) {
    return new LettuceConnectionFactory(redis.host(), redis.port());
  }

  /** Each call of the result starts an instance on the same store. */
  private Supplier<RateLimiter> instancesOn(String store) {
    switch (store) {
      case "memory" -> {
        RateLimiter only = limiter("memory", null);
        return () -> only;
      }
      case "redis" -> {
        RedisProcess redis = closing(RedisProcess.start());
        return () -> limiter("redis", to(redis));
      }
      case "cluster" -> {
        var nodes = new RedisClusterConfiguration(closing(RedisCluster.start()).nodes());
        return () -> limiter("redis", new LettuceConnectionFactory(nodes));
      }
      default -> {
        String url = SharedDatabase.of(SqlDatabase.valueOf(store)).url();
        return () -> limiter("jdbc", new DriverManagerDataSource(url));
      }
    }
  }

  private static void awaitLimit(RateLimiter limiter, String key, long limit) {
    Poll.until(key + " has " + limit, () -> limiter.peek("api", key).limit() == limit);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis", "cluster", "POSTGRESQL", "MARIADB"})
  void theyHoldOnEveryInstanceUntilTheyEnd(String store) {
    Supplier<RateLimiter> instances = instancesOn(store);
    RateLimiter one = instances.get();
    RateLimiter two = instances.get();

    one.override("api", "ann", 3, HOUR);
    two.override("api", "bot", 0, HOUR);
    one.override("api", "vip", 0, null);
    one.override("api", "staff", Long.MAX_VALUE, null);
    one.pause("other", Duration.ofSeconds(30));

    awaitLimit(two, "ann", 3);
    assertThat(Stream.of(one, two, one, two).map(each -> each.tryAcquire("api", "ann").allowed()))
        .containsExactly(true, true, true, false);
    assertThat(one.tryAcquire("api", "bot").retryAfter()).isEqualTo(HOUR);
    RateLimiter restarted = instances.get();
    assertThat(restarted.tryAcquire("api", "vip").retryAfter()).isEqualTo(Duration.ofMinutes(1));
    assertThat(restarted.tryAcquire("api", "staff")).isEqualTo(Decision.UNLIMITED);
    assertThat(restarted.tryAcquire("api", "cy").limit()).isEqualTo(2);
    assertThat(restarted.tryAcquire("other", "192.0.2.1").retryAfter()).hasSeconds(30);
    List<LimitOverride> first = restarted.overrides("api", null, 3);
    assertThat(
            Stream.concat(
                first.stream(), restarted.overrides("api", first.get(2).id(), 3).stream()))
        .extracting(LimitOverride::limit)
        .containsExactlyInAnyOrder(3L, 0L, 0L, Long.MAX_VALUE);

    clock.advance(HOUR);
    assertThat(restarted.tryAcquire("api", "bot").allowed()).isTrue();
    assertThat(restarted.tryAcquire("other", "192.0.2.1").allowed()).isTrue();
    restarted.removeOverride("api", "vip");
    awaitLimit(one, "vip", 50);
    assertThat(one.overrides("api", null, 9)).singleElement().returns(null, LimitOverride::until);
    two.resetAll();
    awaitLimit(one, "staff", 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis", "POSTGRESQL", "MARIADB"})
  void rivalWritersLoseNothingAndTheJournalStaysShort(String store) {
    RedisProcess redis = store.equals("redis") ? closing(RedisProcess.start()) : null;
    String url = redis != null ? null : SharedDatabase.of(SqlDatabase.valueOf(store)).url();
    Supplier<AnnotationConfigApplicationContext> instances =
        () ->
            redis != null
                ? context("redis", to(redis), clock)
                : context("jdbc", new DriverManagerDataSource(url), clock);
    var one = instances.get();
    var two = instances.get();
    one.getBean(RateLimiter.class).override("api", "old", 7, null);
    for (int round = 1; round <= 12; round++) {
      CompletableFuture.allOf(setMany(one, "a", 150, round), setMany(two, "b", 150, round)).join();
    }

    LongSupplier lines =
        () ->
            redis != null
                ? Long.parseLong(redis.command("STRLEN", "shop:1overrides")) / 64
                : new JdbcTemplate(new DriverManagerDataSource(url))
                    .queryForObject("SELECT COUNT(*) FROM " + name + "_overrides", Long.class);
    Poll.until("the journal is short", () -> lines.getAsLong() <= 2 * 301 + 1000);
    for (var each : List.of(instances.get(), one, two)) {
      RateLimiter limiter = each.getBean(RateLimiter.class);
      Poll.until(
          "all are known",
          () ->
              limiter.overrides("api", null, 1000).stream().mapToLong(LimitOverride::limit).sum()
                  == 300 * 12 + 7);
    }
  }

  private static CompletableFuture<?> setMany(
      AnnotationConfigApplicationContext context, String prefix, int keys, long limit) {
    Rule rule = context.getBean(LiveRules.class).named("api");
    Overrides overrides = context.getBean(Overrides.class);
    return CompletableFuture.allOf(
        IntStream.range(0, keys)
            .mapToObj(
                i -> Overrides.idOf(new dev.ratelimit.internal.rule.Key(rule.key(), prefix + i)))
            .map(id -> overrides.set(rule, id, limit, null))
            .toArray(CompletableFuture<?>[]::new));
  }

  @Test
  void withAHundredThousandOnlyChangesTravel() {
    RedisProcess redis = closing(RedisProcess.start());
    var writer = context("redis", to(redis), clock);
    setMany(writer, "k", 100_000, 0).join();
    writer.close();
    RateLimiter limiter = limiter("redis", to(redis));

    redis.command("CONFIG", "RESETSTAT");
    assertThat(
            IntStream.range(0, 100_000).filter(i -> limiter.tryAcquire("api", "k" + i).allowed()))
        .isEmpty();
    limiter.override("api", "k5", 9, null);

    assertThat(limiter.tryAcquire("api", "k5").remaining()).isEqualTo(8);
    String sent =
        redis.command("INFO", "stats").replaceAll("(?s).*total_net_output_bytes:(\\d+).*", "$1");
    assertThat(Long.parseLong(sent)).isLessThan(100_000);
  }

  @Test
  void theyOutlastAnOutageButNotAnEmptiedStore(CapturedOutput output) {
    RedisProcess redis = closing(RedisProcess.start());
    var context = context("redis", to(redis), clock);
    RateLimiter one = context.getBean(RateLimiter.class);
    one.override("api", "bot", 0, HOUR);
    one.override("api", "brief", 0, Duration.ofSeconds(1));

    redis.kill();
    clock.advance(Duration.ofSeconds(1));
    assertThatThrownBy(() -> one.override("api", "ann", 9, null))
        .isInstanceOf(RateLimiterUnavailableException.class);
    assertThat(one.tryAcquire("api", "bot").allowed()).isFalse();
    assertThat(one.tryAcquire("api", "brief").allowed()).isTrue();
    context
        .getBean(Overrides.class)
        .pauseAtLeast(context.getBean(LiveRules.class).named("other"), 9000);
    assertThat(one.tryAcquire("other", "192.0.2.1").retryAfter()).hasSeconds(9);

    redis.restart();
    awaitLimit(one, "bot", 2);
    assertThat(output).contains("store was emptied");
    limiter("redis", to(redis)).override("api", "ann", 9, null);
    awaitLimit(one, "ann", 9);
  }

  @Test
  void theStoredFormatIsFixedAndNeedsNoFurtherPermission() {
    RedisProcess redis = closing(RedisProcess.start());
    redis.command(
        ("ACL SETUSER limiter on >secret ~shop:* +ping +select +evalsha +eval +time +get +mget +set"
                + " +del +getrange +setrange +strlen +pexpire +scan")
            .split(" "));
    redis.command("LPUSH", "shop:1overrides", "of another type");
    var server = new RedisStandaloneConfiguration(redis.host(), redis.port());
    server.setUsername("limiter");
    server.setPassword("secret");
    RateLimiter limiter = limiter("redis", new LettuceConnectionFactory(server));

    limiter.override("api", "alice", 500, HOUR);

    assertThat(redis.command("GET", "shop:1overrides"))
        .isEqualTo(
            "0000000000000001"
                + "6ErmlNM49_n6hKBxND29r91K00000000000001f401b8dafca28001b8dac5b400");
  }

  @Test
  void anEndFollowsTheStoresClock() {
    RedisProcess redis = closing(RedisProcess.start());
    var application = context("redis", to(redis), null);
    var store =
        closing(
            new RedisStore(
                application.getBean(LettuceConnectionFactory.class),
                List.of(BuiltInAlgorithm.FIXED_WINDOW),
                new RedisSettings("shop", null, Duration.ofSeconds(10), true, null)));
    OverrideStore daysAhead =
        closing(
            new SharedOverrides(
                store.journal(), () -> System.currentTimeMillis() + 200_000_000, () -> true));
    RateLimiter limiter = application.getBean(RateLimiter.class);

    String id = Digests.of("bot", 16);
    daysAhead
        .change(new OverrideChange(Digests.of("api", 8), id, 0, HOUR.toMillis(), false))
        .join();

    awaitLimit(limiter, "bot", 0);
    assertThat(limiter.tryAcquire("api", "bot").retryAfter())
        .isCloseTo(HOUR, Duration.ofMinutes(2));
  }

  @Test
  void anApplicationsOwnStoreSaysThatItSharesNone(CapturedOutput output) {
    RateLimiter limiter = limiter("memory", closing(new MemoryStore(clock, 100)));
    limiter.override("api", "bot", 0, null);
    assertThat(limiter.tryAcquire("api", "bot").allowed()).isFalse();
    assertThat(output).contains("hold on this instance only");
    assertThatIllegalArgumentException().isThrownBy(() -> limiter.override("api", "a", -1, null));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> limiter.override("api", "a", 1, Duration.ZERO));
  }

  @Test
  void withoutTheirTableLimitingGoesOnAndTheLogSaysWhy(CapturedOutput output) {
    var database = new DriverManagerDataSource(SharedDatabase.of(SqlDatabase.POSTGRESQL).url());
    new JdbcTemplate(database).execute("CREATE TABLE " + name + "_overrides (other int)");
    RateLimiter limiter = limiter("jdbc", database);

    assertThat(output).contains("Overrides cannot be read", "PRIMARY KEY (application, seq)");
    assertThatThrownBy(() -> limiter.override("api", "ann", 9, null))
        .isInstanceOf(RateLimiterUnavailableException.class);
    assertThat(limiter.tryAcquire("api", "ann").remaining()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCalendarQuotaInARedisThatSavesNothingIsReported(boolean jedis, CapturedOutput output) {
    RedisProcess redis = closing(RedisProcess.start());
    Supplier<Object> client =
        () ->
            jedis
                ? new JedisConnectionFactory(
                    new RedisStandaloneConfiguration(redis.host(), redis.port()))
                : to(redis);
    String monthly = "ratelimit.rules.api.window=month";
    redis.command("CONFIG", "SET", "save", "3600 1");
    context("redis", client.get(), clock, monthly);
    assertThat(output).doesNotContain("without persistence");
    redis.command("CONFIG", "SET", "save", "");
    context("redis", client.get(), clock, monthly);
    assertThat(output)
        .containsOnlyOnce("'api' is a calendar quota kept in a Redis without persistence");
  }
}
