package dev.ratelimit.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Every algorithm, interface and feature, each as one change from a base case. */
record Survey(Predicate<String> wanted) {
  private static final String MEMORY = "keys=10000 threads=2 warmup=2 seconds=1";
  private static final String REDIS = "store=redis keys=10000 threads=64 warmup=7 seconds=2";

  private static final List<String> PATHS =
      List.of(
          "algorithm=sliding-window",
          "algorithm=sliding-window-log window=2s",
          "algorithm=sliding-window-counter",
          "algorithm=fixed-window",
          "algorithm=token-bucket",
          "algorithm=leaky-bucket",
          "keys=1",
          "keys=1000000",
          "via=async threads=2",
          "via=annotation",
          "via=filter rules=500 matching=3",
          "via=filter tiers cost proxy",
          "via=filter failures");

  private static final List<String> METERING =
      List.of("plain", "settle", "algorithm=concurrency", "algorithm=fixed-window window=month");

  void run() throws Exception {
    measure(
        "Every path in memory",
        MEMORY,
        with(PATHS, "keys=1000000 room=100000", "via=filter rules=500 matching=0"));
    measure("Every path on Redis", REDIS, with(PATHS, "client=jedis"));

    List<String> metering =
        with(
            Stream.of("api", "expression", "filter")
                .flatMap(via -> METERING.stream().map(feature -> "via=" + via + " " + feature))
                .toList(),
            "via=filter settle metered",
            "via=filter overrides=100000");
    measure("Metering in memory", MEMORY, metering);
    measure("Metering on Redis", REDIS, metering);

    for (String database : List.of("PostgreSQL", "MariaDB")) {
      measure(
          database + " by the size of its table",
          "store=jdbc filled algorithm=fixed-window window=366d threads=64 warmup=6 database="
              + database,
          List.of("keys=10000", "keys=1000000"));
    }
  }

  private static List<String> with(List<String> changes, String... more) {
    List<String> all = new ArrayList<>(changes);
    all.addAll(List.of(more));
    return all;
  }

  private void measure(String title, String base, List<String> changes) throws Exception {
    if (!wanted.test(title)) {
      return;
    }
    Table.heading(title, "Case", "Per second", "p50 µs", "p99 µs", "Bytes allocated");
    for (String change : changes) {
      for (Starts starts : JmhRunner.measure(new Workload(base), List.of(change)).values()) {
        Figures median = starts.median();
        Table.row(
            change,
            starts.rate(),
            Table.number(median.p50()),
            Table.number(median.p99()),
            Long.toString(Math.round(median.bytes())));
      }
    }
  }
}
