package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisProcess;
import java.util.Comparator;
import java.util.List;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.util.StringUtils;

/** Measures a workload in a JVM of its own, against an emptied Redis. */
record JmhRunner(RedisProcess redis) {

  /** The options of every measured JVM; {@code -Dbench.jvm} adds more, such as a profiler. */
  static final List<String> JVM =
      List.of(
          StringUtils.tokenizeToStringArray(
              "-Xms3g -Xmx3g -XX:+AlwaysPreTouch " + System.getProperty("bench.jvm", ""), " "));

  /** The median of the warm runs. Times are in microseconds, and all but the rate per decision. */
  record Figures(
      double perSecond,
      double p50,
      double p99,
      double bytes,
      double redisMicros,
      double scriptCalls) {}

  Figures measure(Workload given) throws RunnerException {
    Workload workload = new Workload("port=" + redis.port()).with(given.words());
    redis.command("FLUSHALL");
    var options =
        new OptionsBuilder()
            .include(Decisions.class.getName())
            .param("words", workload.words())
            .threads(workload.number("threads", 1))
            .forks(1)
            .jvmArgs(JVM.toArray(String[]::new))
            // With 64 threads on few cores, the compiler needs longer to finish.
            .warmupIterations(workload.number("warmup", workload.onRedis() ? 10 : 6))
            .warmupTime(TimeValue.seconds(1))
            .measurementIterations(3)
            .measurementTime(TimeValue.seconds(1))
            .addProfiler(GCProfiler.class)
            .addProfiler(Probes.class)
            .shouldFailOnError(true)
            .verbosity(
                Boolean.getBoolean("bench.verbose") ? VerboseMode.NORMAL : VerboseMode.SILENT);
    IterationResult median =
        new Runner(options.build())
            .runSingle().getAggregatedResult().getIterationResults().stream()
                .sorted(Comparator.comparingDouble(each -> each.getPrimaryResult().getScore()))
                .toList()
                .get(1);
    return new Figures(
        median.getPrimaryResult().getScore(),
        score(median, "p50"),
        score(median, "p99"),
        score(median, "gc.alloc.rate.norm"),
        score(median, "redisMicros"),
        score(median, "scriptCalls"));
  }

  private static double score(IterationResult result, String name) {
    var found = result.getSecondaryResults().get(name);
    return found == null ? 0 : found.getScore();
  }
}
