package dev.ratelimit.bench;

import java.net.Socket;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/** Makes each JMH iteration a turn, and adds latency and Redis's own work per decision to it. */
public final class Probes implements InternalProfiler {

  static final int TIME_ONE_IN = 128;
  static final Recorder LATENCY = new Recorder(2);

  private @Nullable Socket turn;
  private double cpuBefore;

  @Override
  public String getDescription() {
    return "latency percentiles and Redis's CPU time";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    turn = Turns.await(workloadOf(benchmark));
    LATENCY.reset();
    cpuBefore = RedisCpu.micros(workloadOf(benchmark));
  }

  @Override
  public Collection<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    Histogram nanos = LATENCY.getIntervalHistogram();
    double cpu = RedisCpu.micros(workloadOf(benchmark)) - cpuBefore;
    Turns.end(Objects.requireNonNull(turn));
    long decisions = result.getMetadata().getAllOps();
    return List.of(
        scalar("p50", nanos.getValueAtPercentile(50) / 1e3),
        scalar("p99", nanos.getValueAtPercentile(99) / 1e3),
        scalar("redisMicros", cpu / decisions));
  }

  private static ScalarResult scalar(String name, double value) {
    return new ScalarResult(name, value, "", AggregationPolicy.AVG);
  }

  private static Workload workloadOf(BenchmarkParams benchmark) {
    return new Workload(benchmark.getParam("words"));
  }
}
