package dev.ratelimit.bench;

import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Measures workloads in {@link Turns}. Each has its own JVM and, unless it names one, store. */
final class JmhRunner {

  private JmhRunner() {}

  /** Each change to the base, over {@code jvms} fresh starts. */
  static Map<String, Starts> measure(Workload base, List<String> changes) throws Exception {
    // The lock keeps JMH runs from disturbing each other, which the turns do here.
    System.setProperty("jmh.ignoreLock", "true");
    Map<String, Starts> starts = new LinkedHashMap<>();
    for (int start = 0; start < base.number("jvms", 1); start++) {
      List<Future<List<Figures>>> runs = takeTurns(base, changes);
      for (int i = 0; i < changes.size(); i++) {
        starts.computeIfAbsent(changes.get(i), change -> new Starts()).add(runs.get(i).get());
      }
    }
    return starts;
  }

  private static List<Future<List<Figures>>> takeTurns(Workload base, List<String> changes)
      throws Exception {
    // With 64 threads on few cores, the compiler needs longer to finish.
    int warmUp = 1000 * base.number("warmup", base.isShared() ? 10 : 4) / turnMillis(base);
    // The last turn does not count, since JVMs shut down during it.
    int measured = 1000 * base.number("seconds", 3) / turnMillis(base) + 1;
    List<Future<List<Figures>>> runs = new ArrayList<>();
    var running = new ExecutorCompletionService<List<Figures>>(run -> new Thread(run).start());
    try (var turns = new Turns()) {
      for (String change : changes) {
        runs.add(running.submit(() -> run(base.with(change), warmUp, measured, turns)));
      }
      for (int round = 0; round < warmUp + measured; round++) {
        turns.round(changes.size());
      }
    } catch (SocketException endedByARun) {
      running.take().get();
      throw endedByARun;
    }
    return runs;
  }

  private static int turnMillis(Workload workload) {
    return workload.number("turn", 500);
  }

  private static List<Figures> run(Workload given, int warmUp, int measured, Turns turns)
      throws RunnerException, IOException {
    try (turns;
        var servers = Servers.start(given)) {
      Workload workload = servers.workload.with("turns=" + turns.port());
      TimeValue turn = TimeValue.milliseconds(turnMillis(given));
      var options =
          new OptionsBuilder()
              .include(Decisions.class.getName())
              .param("words", workload.words())
              .threads(given.number("threads", 1))
              .forks(1)
              .jvmArgs(Jvm.optionsFor(workload).toArray(String[]::new))
              .warmupIterations(warmUp)
              .warmupTime(turn)
              .measurementIterations(measured)
              .measurementTime(turn)
              .addProfiler(Probes.class)
              .addProfiler(GCProfiler.class)
              .shouldFailOnError(true)
              .verbosity(
                  Boolean.getBoolean("bench.verbose") ? VerboseMode.NORMAL : VerboseMode.SILENT);
      return new Runner(options.build())
          .runSingle().getAggregatedResult().getIterationResults().stream()
              .limit(measured - 1)
              .map(JmhRunner::figuresOf)
              .toList();
    }
  }

  private static Figures figuresOf(IterationResult turn) {
    return new Figures(
        turn.getPrimaryResult().getScore(),
        score(turn, "p50"),
        score(turn, "p99"),
        score(turn, "gc.alloc.rate.norm"),
        score(turn, "redisMicros"));
  }

  private static double score(IterationResult result, String name) {
    var found = result.getSecondaryResults().get(name);
    return found == null ? 0 : found.getScore();
  }
}
