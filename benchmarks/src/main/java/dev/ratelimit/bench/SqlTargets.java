package dev.ratelimit.bench;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The SQL store beside one upsert a request and Bucket4j, and on tables of two sizes. */
record SqlTargets(Predicate<String> wanted) {

  private static final List<String> OURS =
      List.of("algorithm=token-bucket", "algorithm=sliding-window");

  void run() throws Exception {
    String[] crowd = {"who=upsert pool=10", "who=upsert pool=64", "who=bucket4j pool=64"};
    compare("PostgreSQL, 10,000 keys, 64 threads", "keys=10000 threads=64", 4, crowd);
    compare(
        "PostgreSQL, 1 key, 64 threads",
        "threads=64",
        25,
        "who=upsert pool=2",
        "who=upsert pool=10",
        "who=bucket4j-batching");
    compare("PostgreSQL, 1 thread", "keys=10000", 0.5, "who=upsert", "who=bucket4j");
    compare(
        "PostgreSQL 1 ms away, 10,000 keys, 64 threads", "keys=10000 threads=64 delay=1", 0, crowd);
    for (String database : List.of("PostgreSQL", "MariaDB")) {
      tableSizes(database);
    }
  }

  /** The target, unless it is 0, is a multiple of the faster upsert. */
  private void compare(String title, String words, double target, String... peers)
      throws Exception {
    if (!wanted.test("SQL: " + title)) {
      return;
    }
    Table.heading(title, "Contestant", "Decisions/s", "× upsert", "Target", "p50 µs", "p99 µs");
    List<String> changes = Stream.concat(Stream.of(peers), OURS.stream()).toList();
    Map<String, JmhRunner.Figures> medians =
        JmhRunner.measure(new Workload("store=jdbc seconds=6 " + words), changes);
    double upsert =
        medians.entrySet().stream()
            .filter(each -> each.getKey().startsWith("who=upsert"))
            .mapToDouble(each -> each.getValue().perSecond())
            .max()
            .orElseThrow();
    medians.forEach(
        (change, figures) -> {
          double ratio = figures.perSecond() / upsert;
          boolean judged = OURS.contains(change) && target > 0;
          Table.row(
              change.replace("who=", "").replace("algorithm=", "ours, "),
              Table.rate(figures.perSecond()),
              Table.number(ratio),
              judged ? target + (ratio >= target ? ", met" : ", missed") : "",
              Table.number(figures.p50()),
              Table.number(figures.p99()));
        });
  }

  private void tableSizes(String database) throws Exception {
    String title = database + ", by the size of the table";
    if (!wanted.test("SQL: " + title)) {
      return;
    }
    Table.heading(title, "Rows", "Threads", "Decisions/s", "µs per decision", "p50 µs", "p99 µs");
    for (int threads : new int[] {1, 64}) {
      var base =
          new Workload(
              "store=jdbc filled algorithm=fixed-window window=366d seconds=6 database="
                  + database
                  + " threads="
                  + threads);
      JmhRunner.measure(base, List.of("keys=10000", "keys=1000000"))
          .forEach(
              (keys, figures) ->
                  Table.row(
                      keys.replace("keys=", ""),
                      Integer.toString(threads),
                      Table.rate(figures.perSecond()),
                      Table.number(1e6 / figures.perSecond()),
                      Table.number(figures.p50()),
                      Table.number(figures.p99())));
    }
  }
}
