package dev.ratelimit.store;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.guard.GuardedStore;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.internal.store.redis.RedisSettings;
import dev.ratelimit.internal.store.redis.RedisStore;
import dev.ratelimit.testsupport.RespConnection;
import dev.ratelimit.testsupport.SharedRedis;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Real stores for tests, with Redis shared by the whole JVM. */
public final class TestStores {

  public static final List<Algorithm> BUILT_IN = List.of(BuiltInAlgorithm.values());

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** A Redis store under a prefix of its own, and the number of script calls that it has made. */
  public record OnRedis(GuardedStore store, String prefix, AtomicLong calls)
      implements AutoCloseable {

    public List<String> keyNames() {
      return command("KEYS", prefix + ":*");
    }

    @Override
    public void close() {
      store.clear();
      store.close();
    }
  }

  private static final class Shared {
    static final RespConnection ADMIN = new RespConnection(SharedRedis.host(), SharedRedis.port());
    static final LettuceConnectionFactory FACTORY =
        new LettuceConnectionFactory(SharedRedis.host(), SharedRedis.port());

    static final JedisConnectionFactory JEDIS =
        new JedisConnectionFactory(
            new RedisStandaloneConfiguration(SharedRedis.host(), SharedRedis.port()),
            JedisClientConfiguration.builder().readTimeout(PATIENCE).usePooling().build());

    static {
      JEDIS.afterPropertiesSet();
      FACTORY.start();
      FACTORY.getConnection().ping();
    }
  }

  private TestStores() {}

  /** Sweeps only when told to: for its own sweeper, time stands before every expiry. */
  public static MemoryStore memory(RateLimitClock clock, long maxKeys) {
    return new MemoryStore(
        () -> Thread.currentThread().getName().contains("sweeper") ? -1 : clock.millis(), maxKeys);
  }

  /** With a null clock, Redis's own. */
  public static OnRedis redis(RateLimitClock clock, boolean localRefusals) {
    return redis(UUID.randomUUID().toString(), clock, localRefusals, BUILT_IN);
  }

  public static OnRedis redis(
      String prefix, RateLimitClock clock, boolean localRefusals, List<Algorithm> algorithms) {
    return open(Shared.FACTORY, prefix, clock, localRefusals, algorithms);
  }

  /**
   * Decides requests in the order that they were made, which Lettuce's overlapping calls may not.
   */
  public static OnRedis redisInOrder(RateLimitClock clock) {
    return open(Shared.JEDIS, UUID.randomUUID().toString(), clock, false, BUILT_IN);
  }

  private static OnRedis open(
      RedisConnectionFactory factory,
      String prefix,
      RateLimitClock clock,
      boolean localRefusals,
      List<Algorithm> algorithms) {
    var calls = new AtomicLong();
    var store =
        new GuardedStore(
            new RedisStore(
                factory,
                algorithms,
                new RedisSettings(prefix, null, PATIENCE, localRefusals, clock)),
            clock != null ? clock : System::currentTimeMillis,
            new StoreHealth(event -> {}),
            nanos -> calls.incrementAndGet());
    return new OnRedis(store, prefix, calls);
  }

  public static synchronized List<String> command(String... args) {
    return Shared.ADMIN.call(args);
  }

  /** Holds Redis's scripts back meanwhile, so that the requests made queue up into batches. */
  public static void whileRedisWaits(Runnable requests) {
    command("CLIENT", "PAUSE", "20000", "WRITE");
    try {
      requests.run();
    } finally {
      command("CLIENT", "UNPAUSE");
    }
  }
}
