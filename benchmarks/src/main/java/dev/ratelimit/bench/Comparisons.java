package dev.ratelimit.bench;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Decisions a second, beside every peer that does the same job. */
record Comparisons(Predicate<String> wanted) {
  private static final String OURS = "algorithm=token-bucket, algorithm=sliding-window";

  void run() throws Exception {
    inMemory();
    onRedis();
    onSql();
  }

  private void inMemory() throws Exception {
    compare(
        "Memory, 100,000 keys, 2 threads",
        "keys=100000 threads=2 jvms=3",
        "who=bucket4j, who=bucket4j-monitor, who=resilience4j, " + OURS);
    compare(
        "Memory, 1 key, 1 thread",
        "warmup=2 seconds=2 jvms=3",
        "who=bucket4j-monitor, who=resilience4j, " + OURS);
    compare(
        "Memory, the annotation, 1 key",
        "via=constant key=global seconds=2 jvms=3",
        "who=resilience4j-aspect, algorithm=sliding-window");
    compare(
        "Memory, the annotation, 10,000 keys from an expression",
        "via=expression keys=10000 threads=2 seconds=2",
        "who=resilience4j-aspect, algorithm=sliding-window");
    compare(
        "Memory, the filter, 10,000 keys",
        "via=filter keys=10000 threads=2 seconds=2 jvms=3",
        "who=bucket4j-starter, algorithm=sliding-window");
  }

  private void onRedis() throws Exception {
    String redis = "store=redis threads=64 ";
    compare(
        "Redis on loopback, 10,000 keys, 64 threads",
        redis + "keys=10000",
        "who=script, who=bucket4j, " + OURS);
    compare("Redis on loopback, 1 key, 64 threads", redis, "who=bucket4j-batching, " + OURS);
    compare(
        "Redis on loopback, a flood on an exhausted key",
        redis + "flood warmup=5",
        "who=script, algorithm=sliding-window");
    // A block lives for a second, so after short turns a contestant would always start with none.
    compare(
        "Redis 1 ms away with leases, 100,000 keys with Zipf traffic",
        redis + "delay=1 keys=100000 zipf jvms=3 turn=4000 warmup=12 seconds=12",
        "who=script, lease=auto");
    compare(
        "Redis 1 ms away with leases, no key repeats",
        redis + "delay=1 unique",
        "who=script, lease=none, lease=auto");
    compare(
        "Cluster of three shards, 10,000 keys, 64 threads",
        redis + "sharded keys=10000 algorithm=token-bucket",
        "who=script, who=ours, partitions=1, partitions=3");
  }

  private void onSql() throws Exception {
    String sql = "store=jdbc warmup=8 ";
    compare(
        "PostgreSQL, 10,000 keys, 64 threads",
        sql + "keys=10000 threads=64 jvms=3",
        "who=upsert pool=10, who=upsert pool=64, who=bucket4j pool=64, algorithm=token-bucket");
    compare(
        "PostgreSQL, 1 key, 64 threads",
        sql + "threads=64",
        "who=upsert pool=2, who=bucket4j-batching, " + OURS);
    compare(
        "PostgreSQL, 10,000 keys, 1 thread",
        sql + "keys=10000",
        "who=upsert, who=bucket4j, " + OURS);
    compare(
        "PostgreSQL 1 ms away, 10,000 keys, 64 threads",
        sql + "keys=10000 threads=64 delay=1",
        "who=upsert pool=10, who=upsert pool=64, " + OURS);
  }

  private void compare(String title, String words, String contestants) throws Exception {
    if (wanted.test(title)) {
      print(title, JmhRunner.measure(new Workload(words), List.of(contestants.split(", "))));
    }
  }

  /** The ratios are to the fastest peer, or without one to the first row. */
  static void print(String title, Map<String, Starts> results) {
    Starts best =
        results.entrySet().stream()
            .filter(each -> !new Workload(each.getKey()).isOurs())
            .map(Map.Entry::getValue)
            .max(Comparator.comparingDouble(starts -> starts.median().perSecond()))
            .orElse(results.values().iterator().next());
    Table.heading(
        title, "Contestant", "Decisions/s", "× best peer", "p99 µs", "Bytes allocated", "Redis µs");
    results.forEach(
        (change, starts) -> {
          Figures median = starts.median();
          Table.row(
              change.startsWith("who=") ? change.substring("who=".length()) : "ours, " + change,
              starts.rate(),
              new Workload(change).isOurs() ? starts.times(best) : "",
              Table.number(median.p99()),
              Long.toString(Math.round(median.bytes())),
              median.redisMicros() > 0 ? Table.number(median.redisMicros()) : "");
        });
  }
}
