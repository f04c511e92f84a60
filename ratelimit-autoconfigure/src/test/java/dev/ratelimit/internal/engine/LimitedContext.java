package dev.ratelimit.internal.engine;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SharedRedis;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** An application with no web layer, on a settable clock and a Redis key prefix of its own. */
public final class LimitedContext implements AutoCloseable {

  /** The start of a minute and of an hour. */
  public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  public final SettableClock clock;
  public final BlockingQueue<RateLimitEvent> events = new LinkedBlockingQueue<>();
  public final RateLimiter limiter;
  private final Supplier<LimitedContext> sibling;
  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();

  /** Each rule is a line of its name and then its settings, as in "api limit=5 window=1m". */
  public LimitedContext(String store, String rules, Class<?>... beans) {
    this(
        store,
        () -> new LettuceConnectionFactory(SharedRedis.host(), SharedRedis.port()),
        rules,
        beans);
  }

  LimitedContext(
      String store, Supplier<LettuceConnectionFactory> redis, String rules, Class<?>... beans) {
    this(store, redis, rules, new SettableClock(START), UUID.randomUUID().toString(), beans);
  }

  private LimitedContext(
      String store,
      Supplier<LettuceConnectionFactory> redis,
      String rules,
      SettableClock clock,
      String keyPrefix,
      Class<?>... beans) {
    this.clock = clock;
    sibling = () -> new LimitedContext(store, redis, rules, clock, keyPrefix, beans);
    TestPropertyValues.of(rules.lines().flatMap(LimitedContext::properties))
        .and(
            "ratelimit.store=" + store,
            "ratelimit.exempt=192.0.2.0/24",
            "ratelimit.redis.timeout=30s",
            "ratelimit.jdbc.timeout=30s",
            "ratelimit.jdbc.table=t" + keyPrefix.replace("-", ""),
            "ratelimit.redis.key-prefix=" + keyPrefix)
        .applyTo(context);
    context.registerBean(SettableClock.class, () -> clock);
    if (store.equals("redis")) {
      context.registerBean(LettuceConnectionFactory.class, redis);
    }
    if (store.equals("jdbc")) {
      String url = SharedDatabase.of(SqlDatabase.POSTGRESQL).url();
      context.registerBean(DriverManagerDataSource.class, () -> new DriverManagerDataSource(url));
    }
    context.addApplicationListener(
        event -> {
          if (event instanceof PayloadApplicationEvent<?> wrapped
              && wrapped.getPayload() instanceof RateLimitEvent ours) {
            events.add(ours);
          }
        });
    Arrays.stream(beans).forEach(context::register);
    context.register(RateLimitAutoConfiguration.class);
    context.refresh();
    limiter = bean(RateLimiter.class);
  }

  private static Stream<String> properties(String rule) {
    List<String> words = List.of(rule.strip().split(" +"));
    return words.stream().skip(1).map(setting -> "ratelimit.rules." + words.get(0) + "." + setting);
  }

  /** Another instance of this application, on the same store and clock. */
  public LimitedContext anotherInstance() {
    return sibling.get();
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  Claim claim(String rule, String key) {
    Rule found = bean(LiveRules.class).named(rule);
    return bean(Claims.class).ofKey(found, key, found.cost().fixed());
  }

  /** Returns once so many calls wait in lines or for their pace. */
  public void awaitWaiting(int calls) {
    Poll.until(calls + " calls wait", () -> bean(Engine.class).waitingRoom.size() == calls);
  }

  /** How many of so many calls are admitted. */
  public long admitted(int calls, String rule, String key) {
    return IntStream.range(0, calls).filter(i -> limiter.tryAcquire(rule, key).allowed()).count();
  }

  public void startAfresh() {
    clock.set(START);
    limiter.resetAll();
  }

  @Override
  public void close() {
    context.close();
  }
}
