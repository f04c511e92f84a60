package dev.ratelimit.bench;

import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** Decisions a second through the Java API, beside every peer that does the same job. */
record Targets(Predicate<String> wanted) {

  private static final String BUCKET = "token-bucket";
  private static final String DEFAULT = "sliding-window";

  void run() throws Exception {
    // Figures vary from one JVM to the next, so the closer rows start several.
    String inMemory = "bucket4j bucket4j-synchronized bucket4j-monitor resilience4j";
    String manyKeys = "keys=100000 threads=2 jvms=3";
    compare("Memory, 100,000 keys, 2 threads", manyKeys, inMemory, 4, 3);
    compare(
        "Memory, 100,000 keys, heap not aged",
        manyKeys + " young",
        "bucket4j bucket4j-synchronized bucket4j-monitor",
        4,
        3);
    compare("Memory, 1 key, 1 thread", "keys=1 jvms=3", inMemory, 1.25, 1.25);
    String redis = "store=redis threads=64 ";
    compare(
        "Redis, 10,000 keys, 64 threads",
        redis + "keys=10000 jvms=3 seconds=6",
        "script bucket4j redisson",
        2,
        1.6);
    compare(
        "Redis, 1 key, 64 threads",
        redis + "seconds=6",
        "bucket4j-batching script redisson",
        1.5,
        1.5);
    compare(
        "Redis, 1 thread",
        "store=redis keys=10000 warmup=15 seconds=9",
        "ping script bucket4j",
        0.9,
        0.9);
    compare(
        "Redis, 1 key, 64 threads, lease",
        redis + "lease=100000 warmup=5",
        "bucket4j-delaying",
        10,
        10);
    compare("Redis, flood on an exhausted key", redis + "flood warmup=5", "script", 20, 20);
  }

  private void compare(
      String title, String words, String peers, double bucketTarget, double defaultTarget)
      throws Exception {
    if (!wanted.test("Targets: " + title)) {
      return;
    }
    var workload = new Workload(words);
    Table.heading(
        title, "Contestant", "Decisions/s", "× best peer", "Target", "Redis µs", "Script calls");
    List<String> changes =
        Stream.concat(
                Stream.of(StringUtils.tokenizeToStringArray(peers, " ")).map(peer -> "who=" + peer),
                Stream.of("algorithm=" + BUCKET, "algorithm=" + DEFAULT))
            .toList();
    double best = 0;
    for (var each : JmhRunner.measure(workload, changes).entrySet()) {
      String who = each.getKey().substring(each.getKey().indexOf('=') + 1);
      JmhRunner.Figures median = each.getValue();
      if (each.getKey().startsWith("who=")) {
        best = Math.max(best, median.perSecond());
        row(who, workload, median, "", "");
      } else {
        double target = who.equals(BUCKET) ? bucketTarget : defaultTarget;
        double ratio = median.perSecond() / best;
        String verdict = target + (ratio >= target ? ", met" : ", missed");
        row("ours, " + who, workload, median, Table.number(ratio), verdict);
      }
    }
  }

  private static void row(
      String who, Workload workload, JmhRunner.Figures figures, String ratio, String verdict) {
    Table.row(
        who,
        Table.rate(figures.perSecond()),
        ratio,
        verdict,
        workload.onRedis() ? Table.number(figures.redisMicros()) : "",
        workload.onRedis() ? String.format(Locale.ROOT, "%.2g", figures.scriptCalls()) : "");
  }
}
