package dev.ratelimit.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Each feature of a metered API through the API, the annotation and the filter. */
record MeteredSurvey(Predicate<String> wanted) {

  private static final List<String> FEATURES =
      List.of(
          "plain",
          "settle",
          "algorithm=concurrency",
          "algorithm=fixed-window window=month",
          "overrides=100000");

  void run() throws Exception {
    measure("Metering in memory", new Workload("keys=10000 threads=2 warmup=2 seconds=1"));
    measure(
        "Metering on Redis", new Workload("store=redis keys=10000 threads=64 warmup=5 seconds=2"));
  }

  private void measure(String title, Workload base) throws Exception {
    if (!wanted.test(title)) {
      return;
    }
    Table.heading(
        title, "Interface", "Feature", "Per second", "p50 µs", "p99 µs", "Bytes allocated");
    for (String via : List.of("api", "expression", "filter")) {
      List<String> features = new ArrayList<>(FEATURES);
      if (via.equals("filter")) {
        features.add("settle metered");
      }
      JmhRunner.measure(base.with("via=" + via), features)
          .forEach(
              (feature, figures) ->
                  Table.row(
                      via,
                      feature,
                      Table.rate(figures.perSecond()),
                      Table.number(figures.p50()),
                      Table.number(figures.p99()),
                      Long.toString(Math.round(figures.bytes()))));
    }
  }
}
