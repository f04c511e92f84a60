package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RespConnection;
import java.net.Socket;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
  private double callsBefore;

  @Override
  public String getDescription() {
    return "latency percentiles and Redis's CPU time";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    turn = Turns.await(new Workload(benchmark.getParam("words")));
    LATENCY.reset();
    String info = redisInfo(benchmark);
    cpuBefore = cpuSeconds(info);
    callsBefore = scriptCalls(info);
  }

  @Override
  public Collection<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    Histogram nanos = LATENCY.getIntervalHistogram();
    String info = redisInfo(benchmark);
    Turns.end(Objects.requireNonNull(turn));
    long decisions = result.getMetadata().getAllOps();
    return List.of(
        scalar("p50", nanos.getValueAtPercentile(50) / 1e3),
        scalar("p99", nanos.getValueAtPercentile(99) / 1e3),
        scalar("redisMicros", (cpuSeconds(info) - cpuBefore) * 1e6 / decisions),
        scalar("scriptCalls", (scriptCalls(info) - callsBefore) / decisions));
  }

  private static ScalarResult scalar(String name, double value) {
    return new ScalarResult(name, value, "", AggregationPolicy.AVG);
  }

  private static String redisInfo(BenchmarkParams benchmark) {
    try (var redis =
        new RespConnection("127.0.0.1", new Workload(benchmark.getParam("words")).port())) {
      return String.join("\n", redis.call("INFO", "all"));
    }
  }

  private static double cpuSeconds(String info) {
    return number(info, "used_cpu_sys:") + number(info, "used_cpu_user:");
  }

  private static double scriptCalls(String info) {
    return number(info, "cmdstat_evalsha:calls=") + number(info, "cmdstat_eval:calls=");
  }

  private static double number(String info, String label) {
    Matcher found = Pattern.compile(label + "([\\d.]+)").matcher(info);
    return found.find() ? Double.parseDouble(found.group(1)) : 0;
  }
}
