package dev.ratelimit.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.SharedRedis;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.util.ClassUtils;

/** One instance of an application, connected to Redis by Boot's own auto-configuration. */
public final class Instance implements AutoCloseable {

  /** For a test in which a request opens a connection, which a busy machine is slow to do. */
  static final String TIME_TO_CONNECT = "ratelimit.redis.timeout=1s";

  static {
    Logs.quieten();
  }

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final MeterRegistry meters = new SimpleMeterRegistry();

  /** Starts on Redis's clock, with blocks of name=value lines. */
  public Instance(String... properties) {
    this((RateLimitClock) null, properties);
  }

  public Instance(RateLimitClock clock, String... properties) {
    this(clock, beans -> {}, properties);
  }

  /** Starts with beans of the application's own. */
  static Instance with(Consumer<AnnotationConfigApplicationContext> beans, String... properties) {
    return new Instance(null, beans, properties);
  }

  private Instance(
      RateLimitClock clock,
      Consumer<AnnotationConfigApplicationContext> beans,
      String... properties) {
    TestPropertyValues.of("ratelimit.store=redis")
        .and("ratelimit.failure-policy=open") // so that a status shows who decided
        .and(Stream.of(properties).flatMap(String::lines).filter(line -> !line.isBlank()))
        .applyTo(context);
    context.registerBean(MeterRegistry.class, () -> meters);
    if (clock != null) {
      context.registerBean(RateLimitClock.class, () -> clock);
    }
    beans.accept(context);
    context.register(
        SslAutoConfiguration.class,
        forThisBoot(
            "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
            "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration"),
        RateLimitAutoConfiguration.class);
    context.refresh();
  }

  static Class<?> forThisBoot(String onBoot4, String onBoot3) {
    return ClassUtils.resolveClassName(
        SpringBootVersion.getVersion().startsWith("3.") ? onBoot3 : onBoot4, null);
  }

  public static String on(RedisProcess redis) {
    return "spring.data.redis.host=%s\nspring.data.redis.port=%d"
        .formatted(redis.host(), redis.port());
  }

  /** The shared server, under a key prefix of its own. */
  public static String onSharedRedis() {
    return "spring.data.redis.host=%s\nspring.data.redis.port=%d\nratelimit.redis.key-prefix=%s"
        .formatted(SharedRedis.host(), SharedRedis.port(), UUID.randomUUID());
  }

  public static String using(String client) {
    return "spring.data.redis.client-type=" + client;
  }

  /** A rule with a window of an hour, unless the further settings name another. */
  public static String rule(String name, long limit, String... settings) {
    return Stream.concat(Stream.of("limit=" + limit, "window=1h"), Stream.of(settings))
        .map(setting -> "ratelimit.rules." + name + "." + setting)
        .collect(Collectors.joining("\n"));
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  public RateLimiter limiter() {
    return bean(RateLimiter.class);
  }

  public Decision.Status ask(String rule, String key) {
    return limiter().tryAcquire(rule, key).status();
  }

  public List<Decision.Status> ask(int times, String rule, String key) {
    return Stream.generate(() -> ask(rule, key)).limit(times).toList();
  }

  /** Charges rules and keys, given in turn, all or nothing as for one request. */
  public boolean admits(String... rulesAndKeys) {
    List<Claim> claims = new ArrayList<>();
    for (int i = 0; i < rulesAndKeys.length; i += 2) {
      Rule rule = bean(LiveRules.class).current().rules().find(rulesAndKeys[i]);
      claims.add(bean(Claims.class).ofKey(rule, rulesAndKeys[i + 1], 1));
    }
    return bean(Engine.class).open(false).charge(claims).join().refusal() == null;
  }

  public RateLimitStore storeOf(String rule) {
    return bean(LiveRules.class).current().rules().find(rule).store();
  }

  public Charge chargeOf(String name, String key, long cost) {
    Rule rule = bean(LiveRules.class).current().rules().find(name);
    return new Charge(
        rule.keyspace(),
        bean(Claims.class).keyFor(rule, key).stored(),
        rule.quotas().base(),
        cost,
        true);
  }

  /** Takes a permit, gives it back without waiting, and so on. Says how often that was refused. */
  int refusalsBetweenRefunds(String rule, String key, int times) {
    RateLimitStore store = storeOf(rule);
    Charge charge = chargeOf(rule, key, 1);
    int refusals = 0;
    for (int i = 0; i < times; i++) {
      Decision decision = store.acquire(List.of(charge)).join().get(0);
      if (decision.allowed()) {
        var unused = store.refund(charge, decision.receipt());
      } else {
        refusals++;
      }
    }
    return refusals;
  }

  public long decisions(String outcome) {
    return sum(meters.get("ratelimit.decisions").tag("outcome", outcome).counters());
  }

  public long fallbacks() {
    return sum(meters.get("ratelimit.fallbacks").counters());
  }

  private static long sum(Collection<Counter> counters) {
    return (long) counters.stream().mapToDouble(Counter::count).sum();
  }

  /** The script calls that Redis has answered. */
  public long calls() {
    return meters.get("ratelimit.store.latency").timer().count();
  }

  public boolean storeIsUp() {
    return meters.get("ratelimit.store.up").gauge().value() == 1;
  }

  /** Waits for the store, and returns how long that took. */
  public Duration awaitStore() {
    return Load.time(() -> Poll.until("the store is up", this::storeIsUp));
  }

  public void assertRedisDecidedEverything() {
    assertThat(List.of(decisions("failed-open"), decisions("failed-closed"), fallbacks()))
        .as("failed open, failed closed, decided in memory")
        .containsOnly(0L);
  }

  @Override
  public void close() {
    context.close();
  }
}
