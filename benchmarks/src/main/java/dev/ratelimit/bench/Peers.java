package dev.ratelimit.bench;

import dev.ratelimit.internal.LuaFiles;
import io.github.bucket4j.Bandwidth;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.optimization.Optimization;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.local.SynchronizationStrategy;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.ratelimiter.internal.AtomicRateLimiter;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** The alternatives, each through its cheapest call, with its limiter objects kept in a map. */
final class Peers {

  private static final String HOST = "127.0.0.1";

  private Peers() {}

  static Contestant of(Workload workload) {
    String who = workload.get("who", "");
    return switch (who) {
      case "bucket4j" ->
          workload.isShared()
              ? bucket4j(workload, Optimization.NONE_OPTIMIZED)
              : bucket4j(workload, SynchronizationStrategy.LOCK_FREE);
      case "bucket4j-monitor" -> bucket4jInItsMonitor(workload);
      case "bucket4j-batching" -> bucket4j(workload, Optimizations.batching());
      case "resilience4j" -> resilience4j(workload);
      case "resilience4j-aspect" -> SpringPeers.resilience4jAspect(workload);
      case "bucket4j-starter" -> SpringPeers.bucket4jFilter(workload);
      case "script" -> script(workload);
      case "upsert" -> SqlPeers.upsert(workload);
      default -> throw new IllegalArgumentException("No such contestant: " + who);
    };
  }

  static <T> Contestant perKey(Function<String, T> create, Predicate<T> admits) {
    Map<String, T> limiters = new ConcurrentHashMap<>();
    return key -> {
      T limiter = limiters.get(key);
      return admits.test(limiter != null ? limiter : limiters.computeIfAbsent(key, create));
    };
  }

  static Contestant closing(Contestant contestant, Runnable close) {
    return new Contestant() {
      @Override
      public boolean admits(String key) throws Exception {
        return contestant.admits(key);
      }

      @Override
      public void close() {
        close.run();
      }
    };
  }

  static Bandwidth bandwidth(Workload workload) {
    return Bandwidth.builder()
        .capacity(workload.burst())
        .refillGreedy(workload.refillPerDay(), Duration.ofDays(1))
        .build();
  }

  private static Contestant bucket4j(Workload workload, SynchronizationStrategy locking) {
    return perKey(buckets(workload, locking), bucket -> bucket.tryConsume(1));
  }

  /** Bucket4j's own lock stores a reference, which under G1 costs more than a monitor does. */
  private static Contestant bucket4jInItsMonitor(Workload workload) {
    return perKey(
        buckets(workload, SynchronizationStrategy.NONE),
        bucket -> {
          synchronized (bucket) {
            return bucket.tryConsume(1);
          }
        });
  }

  private static Function<String, Bucket> buckets(
      Workload workload, SynchronizationStrategy locking) {
    Bandwidth limit = bandwidth(workload);
    return key -> Bucket.builder().addLimit(limit).withSynchronizationStrategy(locking).build();
  }

  private static Contestant bucket4j(Workload workload, Optimization optimization) {
    if (workload.onSql()) {
      return SqlPeers.bucket4j(workload, optimization);
    }
    RedisClient client = RedisClient.create(RedisURI.create(HOST, workload.port()));
    var buckets =
        Bucket4jLettuce.casBasedBuilder(client)
            .expirationAfterWrite(
                ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(
                    Duration.ofSeconds(10)))
            .build();
    var settings = BucketConfiguration.builder().addLimit(bandwidth(workload)).build();
    return closing(
        perKey(
            key ->
                buckets
                    .builder()
                    .withOptimization(optimization)
                    .build(key.getBytes(StandardCharsets.UTF_8), () -> settings),
            bucket -> bucket.tryConsume(1)),
        client::shutdown);
  }

  private static Contestant resilience4j(Workload workload) {
    RateLimiterConfig settings =
        RateLimiterConfig.custom()
            .limitForPeriod(workload.burst())
            .limitRefreshPeriod(Duration.ofMinutes(1))
            .timeoutDuration(Duration.ZERO)
            .build();
    return perKey(
        key -> new AtomicRateLimiter(key, settings), limiter -> limiter.acquirePermission());
  }

  /** One script call per request, as teams write by hand. */
  private static Contestant script(Workload workload) {
    String nodes = workload.get("cluster", "");
    var factory =
        nodes.isEmpty()
            ? new LettuceConnectionFactory(HOST, workload.port())
            : new LettuceConnectionFactory(
                new RedisClusterConfiguration(List.of(nodes.split(",", -1))));
    factory.start();
    var redis = new StringRedisTemplate(factory);
    RedisScript<Long> script =
        RedisScript.of(LuaFiles.read(Peers.class, "/plain-bucket"), Long.class);
    String interval = Long.toString(Duration.ofDays(1).toMillis() / workload.refillPerDay());
    String burst = Integer.toString(workload.burst());
    return closing(
        key -> redis.execute(script, List.of("s:" + key), interval, burst) >= 0, factory::destroy);
  }
}
