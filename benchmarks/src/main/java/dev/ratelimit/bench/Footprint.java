package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisProcess;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** What a key with one request costs in the heap, its text included, and in Redis. */
record Footprint(RedisProcess redis, Predicate<String> wanted) {

  private static final int KEYS = 100_000;

  void run() throws Exception {
    if (!wanted.test("Footprint")) {
      return;
    }
    Table.heading("Bytes for a key with one request", "Contestant", "Heap", "Redis");
    List<String> all =
        List.of(
            "who=bucket4j",
            "who=resilience4j",
            "algorithm=token-bucket",
            "algorithm=sliding-window");
    // Nothing closes until every heap is read, or it would be collected while the next is measured.
    List<Contestant> open = new ArrayList<>();
    Map<String, Long> heaps = new HashMap<>();
    for (String who : all) {
      open.add(0, Contestant.of(new Workload(who)));
      heaps.put(who, heap(open.get(0)));
    }
    open.forEach(Contestant::close);
    var onRedis = new Workload("store=redis port=" + redis.port());
    for (String who : all) {
      Table.row(
          who.replace("who=", "").replace("algorithm=", "ours, "),
          String.valueOf(heaps.get(who)),
          who.contains("resilience4j") ? "" : inRedis(onRedis.with(who)));
    }
  }

  private static long heap(Contestant contestant) throws Exception {
    contestant.admits("first");
    long before = liveBytes();
    for (int i = 0; i < KEYS; i++) {
      contestant.admits(Workload.key(i));
    }
    return Math.round((double) (liveBytes() - before) / KEYS);
  }

  private static long liveBytes() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private String inRedis(Workload workload) throws Exception {
    redis.command("FLUSHALL");
    try (Contestant contestant = Contestant.of(workload)) {
      contestant.admits(Workload.key(KEYS));
      return redis.command("MEMORY", "USAGE", redis.command("RANDOMKEY").strip()).strip();
    }
  }
}
