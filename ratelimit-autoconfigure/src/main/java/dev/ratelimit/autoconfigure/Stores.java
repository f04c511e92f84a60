package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.config.RateLimitProperties;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.Placements;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.StoreType;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.internal.store.lease.Leases;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.internal.store.redis.RedisStore;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The application's stores. Redis is connected only once a rule or the default asks for it. */
final class Stores implements Placements, AutoCloseable {

  /** Opens the Redis store; there is such a bean only where Spring Data Redis is present. */
  @FunctionalInterface
  interface RedisOpener {
    /** Null if the application has no connection factory. */
    @Nullable RedisStore open();
  }

  private final MemoryStore memory;
  private final RateLimitClock clock;
  private final StoreType defaultType;
  private final Supplier<@Nullable RedisOpener> redisOpener;
  private final Rule.@Nullable Placement own;
  private final boolean memoryStandsIn;

  private @Nullable RedisStore redis;
  private @Nullable Leases leases;

  /**
   * Creates the stores.
   *
   * @param own the application's own store, if it has one
   * @param memoryStandsIn whether memory may stand in for a missing Redis, as in a test slice
   */
  Stores(
      RateLimitProperties settings,
      RateLimitClock clock,
      Supplier<@Nullable RedisOpener> redisOpener,
      Rule.@Nullable Placement own,
      boolean memoryStandsIn) {
    this.clock = clock;
    this.redisOpener = redisOpener;
    this.own = own;
    this.memoryStandsIn = memoryStandsIn;
    defaultType = settings.store();
    Long maxKeys = settings.memory().maxKeys();
    memory = new MemoryStore(clock, maxKeys != null ? maxKeys : MemoryStore.defaultMaxKeys());
  }

  MemoryStore memory() {
    return memory;
  }

  String defaultName() {
    return place(SETTING, null, 0).name();
  }

  @Override
  public boolean isRedis(@Nullable StoreType type) {
    return own == null && Objects.requireNonNullElse(type, defaultType) == StoreType.REDIS;
  }

  @Override
  public synchronized Rule.Placement place(String where, @Nullable StoreType type, long lease) {
    Rule.Placement shared = type == StoreType.MEMORY ? null : isRedis(type) ? redis(where) : own;
    if (shared == null) {
      return new Rule.Placement(memory, "memory", true);
    }
    if (lease == 0) {
      return shared;
    }
    if (leases == null) {
      leases = new Leases(shared.store(), clock);
    }
    return new Rule.Placement(leases.inBlocksOf(lease), shared.name() + ", lease " + lease, false);
  }

  private Rule.@Nullable Placement redis(String where) {
    if (redis == null) {
      RedisOpener opener = redisOpener.get();
      redis = opener == null ? null : opener.open();
    }
    if (redis == null && !memoryStandsIn) {
      throw new InvalidConfigurationException(
          where,
          "redis",
          "the application has no RedisConnectionFactory",
          "redis with spring-boot-starter-data-redis among the dependencies; or memory");
    }
    return redis == null ? null : new Rule.Placement(redis, "redis", false);
  }

  synchronized void clear() {
    memory.clear();
    if (leases != null) {
      leases.clear();
    }
    RateLimitStore shared = own != null ? own.store() : redis;
    if (shared != null) {
      shared.clear();
    }
  }

  @Override
  public synchronized void close() {
    if (leases != null) {
      leases.close();
    }
    if (redis != null) {
      redis.close();
    }
    memory.close();
  }
}

