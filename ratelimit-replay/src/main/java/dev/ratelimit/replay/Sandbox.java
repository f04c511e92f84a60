package dev.ratelimit.replay;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.autoconfigure.RateLimitSliceAutoConfiguration;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.http.Forwarding;
import dev.ratelimit.internal.rule.Addresses;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleText;
import dev.ratelimit.internal.rule.SingleSource;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/**
 * The starter's own auto-configuration, with a settable clock and a store that belongs to this
 * replay. Nothing else of the application is started, so its own stores are never contacted.
 */
final class Sandbox implements AutoCloseable {

  private static final int MIN_REQUESTS_PER_SWEEP = 50_000;

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final SettableClock clock = new SettableClock(Instant.EPOCH);

  /** Has no cap, because an evicted key would change the figures unseen. */
  private final MemoryStore memory = new MemoryStore(clock, Long.MAX_VALUE);

  private final @Nullable ScratchTable table;
  private final Engine engine;
  private final ReplayStore store;
  private long untilSweep;

  Sandbox(RulesFile file, @Nullable String redis, @Nullable String jdbc) {
    Map<String, Object> forced = new HashMap<>(Map.of("ratelimit.enabled", true));
    if (redis == null) {
      context.registerBean(MemoryStore.class, () -> memory);
    } else {
      // As in a test slice, a rule with "store: jdbc" then needs no DataSource.
      context.register(RateLimitSliceAutoConfiguration.class);
      forced.put("ratelimit.store", "redis");
      forced.put("ratelimit.redis.url", redis);
      forced.put("ratelimit.redis.key-prefix", "replay-" + UUID.randomUUID());
      forced.put("ratelimit.redis.timeout", "10s");
      // A repeated refusal leaves the request's other rules unasked, and so uncounted.
      forced.put("ratelimit.redis.local-refusals", false);
    }
    file.environment().getPropertySources().addFirst(new MapPropertySource("replay", forced));
    context.setEnvironment(file.environment());
    context.registerBean(RateLimitClock.class, () -> clock);
    context.register(RateLimitAutoConfiguration.class);
    KeyResolver standIn = request -> null;
    context.addBeanFactoryPostProcessor(
        beans ->
            file.beanNames().stream()
                .filter(name -> !beans.containsBean(name))
                .forEach(name -> beans.registerSingleton(name, standIn)));
    context.refresh();
    engine = context.getBean(Engine.class);
    table = jdbc == null ? null : new ScratchTable(jdbc, clock);
    store =
        new ReplayStore(table != null ? table.store() : redis != null ? defaultStore() : memory);
  }

  /** The store of a rule that asks for none. */
  private RateLimitStore defaultStore() {
    var plain = new RuleText("replay", "", Map.of("limit", "1", "window", "1"));
    return context.getBean(RuleFactory.class).create(plain).store();
  }

  RuleSet rules() {
    return context.getBean(LiveRules.class).current().rules();
  }

  Addresses addresses() {
    return context.getBean(RuleFactory.class).keySources().addresses();
  }

  Forwarding forwarding() {
    return context.getBean(Forwarding.class);
  }

  /** The headers that keys and tiers are read from. */
  Set<String> headerNames() {
    Set<String> names = new TreeSet<>();
    names.add(context.getBean(RuleFactory.class).keySources().clientIdHeader());
    rules().all().forEach(rule -> names.addAll(rule.reads(SingleSource.Kind.HEADER)));
    return names;
  }

  ReplayStore store() {
    return store;
  }

  Claims claims() {
    return context.getBean(Claims.class);
  }

  CallReservation open() {
    return engine.open(false);
  }

  /** Moves the clock. The store's own sweeps go by real time, which is too slow for a replay. */
  void moveTo(long millis) {
    clock.set(Instant.ofEpochMilli(millis));
    if (--untilSweep < 0) {
      memory.sweep();
      untilSweep = Math.max(MIN_REQUESTS_PER_SWEEP, memory.size() / 4);
    }
  }

  @Override
  public void close() {
    try (context;
        memory;
        table) {
      store.clear();
    }
  }
}
