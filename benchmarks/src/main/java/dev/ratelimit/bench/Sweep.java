package dev.ratelimit.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** Redis beside the script at each distance, from one caller to many and at fixed arrival rates. */
record Sweep(Predicate<String> wanted) {
  private static final int WARM_UP_TURNS = 16;
  private static final int TURNS = 3;

  /** One contestant's {@link Load}. */
  private static final class Entrant implements AutoCloseable {
    private final Servers servers;
    private final Process process;
    private final Writer turns;
    private final BufferedReader figures;

    Entrant(Workload workload) throws IOException {
      servers = Servers.start(workload);
      process = Jvm.running(Load.class, servers.workload).start();
      turns = process.outputWriter();
      figures = process.inputReader();
    }

    Figures take(String turn) throws IOException {
      turns.append(turn).append('\n').flush();
      String line = figures.readLine();
      Assert.state(line != null, "A contestant has failed");
      double[] numbers = Stream.of(line.split(" ")).mapToDouble(Double::parseDouble).toArray();
      return new Figures(numbers[0], numbers[1], numbers[2], 0, numbers[3]);
    }

    @Override
    public void close() throws IOException {
      try (servers) {
        turns.close();
        Assert.state(process.onExit().join().exitValue() == 0, "A contestant has failed");
      }
    }
  }

  void run() throws Exception {
    sweep("Redis 1 ms away", "delay=1 jvms=3 callers=1,16,64,200,512 arrivals=2000,20000");
    sweep("Redis 5 ms away", "delay=5 callers=1,16,64,200,512 arrivals=2000,20000");
    sweep("Redis on loopback", "callers=1,4,16,64,200,512 arrivals=2000,20000");
    if (Runtime.version().feature() >= 21) {
      sweep("Redis 1 ms away, virtual threads", "delay=1 virtual callers=64,512,2000");
    } else if (wanted.test("virtual threads")) {
      System.out.println("\nThe table for virtual threads needs Java 21 or later.");
    }
  }

  private void sweep(String title, String words) throws Exception {
    if (wanted.test(title + ", by load")) {
      var base = new Workload("store=redis keys=10000 " + words);
      print(title + ", by load", base, List.of("who=script", "who=ours"));
    }
  }

  /** The first contestant is the one that the others are compared with. */
  static void print(String title, Workload base, List<String> contestants) throws Exception {
    Map<String, List<Starts>> results = new LinkedHashMap<>();
    Stream.concat(
            base.list("callers").map(callers -> "callers=" + callers),
            base.list("arrivals").map(arrivals -> "callers=200 arrivals=" + arrivals))
        .forEach(
            load -> results.put(load, contestants.stream().map(each -> new Starts()).toList()));
    for (int start = 0; start < base.number("jvms", 1); start++) {
      takeTurns(base, contestants, results);
    }

    Table.heading(
        title, "Load", "Contestant", "Decisions/s", "× peer", "p50 µs", "p99 µs", "Redis µs");
    results.forEach(
        (load, starts) -> {
          for (int i = 0; i < starts.size(); i++) {
            Figures median = starts.get(i).median();
            boolean paced = load.contains("arrivals");
            Table.row(
                load.substring(load.lastIndexOf(' ') + 1),
                contestants.get(i).replace("who=", ""),
                paced ? "" : starts.get(i).rate(),
                paced || i == 0 ? "" : starts.get(i).times(starts.get(0)),
                Table.number(median.p50()),
                Table.number(median.p99()),
                Table.number(median.redisMicros()));
          }
        });
  }

  private static void takeTurns(
      Workload base, List<String> contestants, Map<String, List<Starts>> results)
      throws IOException {
    List<Entrant> entrants = new ArrayList<>();
    try {
      for (String contestant : contestants) {
        entrants.add(new Entrant(base.with(contestant)));
      }
      // Lone calls and crowds take different paths, and the compiler must have seen both.
      for (int turn = 0; turn < WARM_UP_TURNS; turn++) {
        for (Entrant entrant : entrants) {
          entrant.take(turn % 4 == 0 ? "callers=4" : "callers=64");
        }
      }
      for (var load : results.entrySet()) {
        List<List<Figures>> turns =
            entrants.stream().<List<Figures>>map(each -> new ArrayList<>()).toList();
        for (int turn = 0; turn < TURNS * entrants.size(); turn++) {
          int next = turn % entrants.size();
          turns.get(next).add(entrants.get(next).take(load.getKey()));
        }
        for (int i = 0; i < entrants.size(); i++) {
          load.getValue().get(i).add(turns.get(i));
        }
      }
    } finally {
      for (Entrant entrant : entrants) {
        entrant.close();
      }
    }
  }
}
