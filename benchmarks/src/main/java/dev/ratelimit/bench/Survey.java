package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.openjdk.jmh.runner.RunnerException;

/** Every algorithm, interface and feature on both stores, each as one change from a base case. */
final class Survey {

  private static final Workload MEMORY = new Workload("keys=10000 threads=2");
  private static final Workload REDIS = new Workload("store=redis keys=10000 threads=64");

  private final JmhRunner runner;
  private final RedisProcess redis;
  private final Predicate<String> wanted;
  private boolean headed;

  Survey(JmhRunner runner, RedisProcess redis, Predicate<String> wanted) {
    this.runner = runner;
    this.redis = redis;
    this.wanted = wanted;
  }

  void run() throws RunnerException, IOException {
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
    measure("memory", MEMORY, "via=filter rules=5 matching=0");
    measure("memory", MEMORY, "via=filter rules=500 matching=0");
    for (String change : changes) {
      measure("Redis", REDIS, change);
    }
    measure("Redis", REDIS, "client=jedis");
    try (var slow = new DelayingProxy(redis.port(), Duration.ofMillis(1))) {
      for (String who : List.of("who=ours", "who=script", "who=bucket4j")) {
        measure("Redis, 1 ms away", REDIS.with("port=" + slow.port()), who);
      }
    }
    if (wanted.test("Survey: Cluster")) {
      try (RedisCluster cluster = RedisCluster.start()) {
        Workload sharded = REDIS.with("cluster=" + String.join(",", cluster.nodes()));
        measure("Cluster", sharded, "who=ours");
        measure("Cluster", sharded, "who=script");
        measure("Cluster", sharded, "keys=1");
        measure("Cluster", sharded, "client=jedis");
      }
    }
  }

  private void measure(String store, Workload base, String change) throws RunnerException {
    if (!wanted.test("Survey: " + store + " " + change)) {
      return;
    }
    if (!headed) {
      headed = true;
      Table.heading("Survey", "Store", "Case", "Per second", "p50 µs", "p99 µs", "Bytes allocated");
    }
    JmhRunner.Figures figures = runner.measure(base.with(change));
    Table.row(
        store,
        change,
        Table.rate(figures.perSecond()),
        Table.number(figures.p50()),
        Table.number(figures.p99()),
        Long.toString(Math.round(figures.bytes())));
  }
}
