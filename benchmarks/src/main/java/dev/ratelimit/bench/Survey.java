package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Every algorithm, interface and feature on both stores, each as one change from a base case. */
final class Survey {

  private static final Workload MEMORY = new Workload("keys=10000 threads=2");
  private static final Workload REDIS = new Workload("store=redis keys=10000 threads=64");

  private final RedisProcess redis;
  private final Predicate<String> wanted;
  private boolean headed;

  Survey(RedisProcess redis, Predicate<String> wanted) {
    this.redis = redis;
    this.wanted = wanted;
  }

  void run() throws Exception {
    List<String> changes =
        new ArrayList<>(
            List.of(
                "algorithm=sliding-window",
                "algorithm=sliding-window window=2s",
                "algorithm=sliding-window-log window=2s",
                "algorithm=sliding-window-counter",
                "algorithm=fixed-window",
                "algorithm=token-bucket",
                "algorithm=leaky-bucket",
                "keys=1",
                "keys=1000000",
                "via=async threads=2",
                "via=annotation",
                "via=expression"));
    for (String filter :
        List.of(
            "rules=5",
            "rules=500",
            "rules=5 matching=3",
            "rules=500 matching=3",
            "tiers",
            "cost",
            "failures",
            "proxy")) {
      changes.add("via=filter " + filter);
    }
    for (String change : changes) {
      measure("memory", MEMORY, change);
    }
    measure("memory", MEMORY, "keys=1000000 room=100000");
    measure("memory", MEMORY, "via=filter rules=5 matching=0");
    measure("memory", MEMORY, "via=filter rules=500 matching=0");
    for (String change : changes) {
      measure("Redis", REDIS, change);
    }
    measure("Redis", REDIS, "client=jedis");
    measure("Redis, 4 threads", REDIS.with("threads=4"), "who=ours", "who=script");
    measure("Redis, 16 threads", REDIS.with("threads=16"), "who=ours", "who=script");
    try (var slow = new DelayingProxy(redis.port(), Duration.ofMillis(1))) {
      Workload far = REDIS.with("port=" + slow.port());
      measure("Redis, 1 ms away", far, "who=ours", "who=script", "who=bucket4j");
    }
    if (wanted.test("Survey: Cluster")) {
      try (RedisCluster cluster = RedisCluster.start()) {
        Workload sharded = REDIS.with("cluster=" + String.join(",", cluster.nodes()));
        measure("Cluster", sharded, "who=ours", "who=script", "keys=1", "client=jedis");
      }
    }
  }

  /** The changes take turns. */
  private void measure(String store, Workload base, String... changes) throws Exception {
    List<String> chosen =
        Stream.of(changes)
            .filter(change -> wanted.test("Survey: " + store + " " + change))
            .toList();
    if (!headed && !chosen.isEmpty()) {
      headed = true;
      Table.heading("Survey", "Store", "Case", "Per second", "p50 µs", "p99 µs", "Bytes allocated");
    }
    for (var median : JmhRunner.measure(base, chosen).entrySet()) {
      JmhRunner.Figures figures = median.getValue();
      Table.row(
          store,
          median.getKey(),
          Table.rate(figures.perSecond()),
          Table.number(figures.p50()),
          Table.number(figures.p99()),
          Long.toString(Math.round(figures.bytes())));
    }
  }
}
