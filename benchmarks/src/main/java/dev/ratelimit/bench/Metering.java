package dev.ratelimit.bench;

import dev.ratelimit.RateLimiter;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/**
 * The features of a metered API as words of a workload: {@code settle}, {@code overrides=N}, and
 * {@code metered}, which adds a rule in flight and a monthly one on the same key.
 */
final class Metering {

  static final long ESTIMATE = 3;
  static final long ACTUAL = 2;

  private static final int OVERRIDING_THREADS = 64;

  private Metering() {}

  static void addSettings(Workload workload, Map<String, Object> settings) {
    String rule = "ratelimit.rules." + App.RULE;
    if (workload.has("settle")) {
      settings.put(rule + ".cost", ESTIMATE);
      settings.put(rule + ".actual-cost", "#response.status / 100");
    }
    if (workload.has("metered")) {
      Map.of("streams.algorithm", "concurrency", "monthly.window", "month")
          .forEach(
              (property, value) -> {
                String other = "ratelimit.rules." + property.substring(0, property.indexOf('.'));
                settings.put("ratelimit.rules." + property, value);
                settings.put(other + ".paths", "/api/**");
                settings.put(other + ".limit", workload.burst());
              });
    }
  }

  /** Whether the API must be called through a reservation. */
  static boolean reserves(Workload workload) {
    return workload.has("settle") || workload.get("algorithm", "").equals("concurrency");
  }

  static void addOverrides(Workload workload, RateLimiter limiter) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(OVERRIDING_THREADS);
    try {
      for (Future<?> done :
          IntStream.range(0, workload.number("overrides", 0))
              .mapToObj(
                  i ->
                      threads.submit(
                          () -> limiter.override(App.RULE, Workload.key(i), 900_000_000, null)))
              .toList()) {
        done.get();
      }
    } finally {
      threads.shutdown();
    }
  }
}
