package dev.ratelimit.it.redis;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Two fresh JVMs on one Redis under default settings: first a crowd from a cold start, then mixed
 * load while Redis is frozen, killed and restarted. Run it with {@code scripts/soak}.
 *
 * <p>Each stretch in which Redis is healthy has API keys of its own, so that what it may admit is
 * known: no quota recovers within a run.
 */
final class Soak {

  private static final int CROWD = 256;
  private static final int CROWD_REQUESTS = 20;
  private static final int CROWD_LIMIT = 5000;
  private static final int CALLERS = 32;
  private static final int KEYS = 1000;
  private static final int LIMIT = 20;
  private static final long HEALTHY_MILLIS = 6000;
  private static final long FAULT_MILLIS = 3000;
  private static final long RECOVERY_MILLIS = 2000;
  private static final int UNHEALTHY = -1;

  private static final Map<String, String> RULES =
      Map.of(
          "open", "algorithm=sliding-window",
          "log", "algorithm=sliding-window-log",
          "bucket", "algorithm=token-bucket",
          "closed", "failure-policy=closed",
          "local", "failure-policy=local",
          "leased", "lease=4");

  /** One request. It belongs to a healthy stretch only if it began and ended in it. */
  private record Sample(
      String rule, String key, boolean healthy, int status, boolean counted, long millis) {}

  private final RedisProcess redis;
  private final List<SoakInstance> apps;
  private volatile int stretch;
  private volatile boolean over;
  private boolean failed;

  private Soak(RedisProcess redis, List<SoakInstance> apps) {
    this.redis = redis;
    this.apps = apps;
  }

  /** Takes the directory for the applications' logs, and the number of rounds of faults. */
  public static void main(String[] args) throws Exception {
    Soak soak;
    try (var redis = RedisProcess.start();
        var one = new SoakInstance(Path.of(args[0], "soak-1.log"), properties(redis));
        var two = new SoakInstance(Path.of(args[0], "soak-2.log"), properties(redis))) {
      soak = new Soak(redis, List.of(one, two));
      soak.apps.forEach(SoakInstance::awaitStart);
      soak.coldStart();
      soak.faults(Integer.parseInt(args[1]));
    }
    System.exit(soak.failed ? 1 : 0);
  }

  private static List<String> properties(RedisProcess redis) {
    List<String> properties = new ArrayList<>();
    properties.addAll(
        List.of(
            "ratelimit.store=redis",
            "spring.data.redis.host=" + redis.host(),
            "spring.data.redis.port=" + redis.port()));
    RULES.forEach((name, setting) -> properties.addAll(rule(name, LIMIT, setting)));
    properties.addAll(rule("crowd", CROWD_LIMIT, "algorithm=sliding-window"));
    return properties;
  }

  private static List<String> rule(String name, int limit, String setting) {
    return Stream.of("paths=/" + name, "key=client-id", "limit=" + limit, "window=30d", setting)
        .map(each -> "ratelimit.rules." + name + "." + each)
        .toList();
  }

  private void coldStart() {
    List<Integer> statuses =
        Crowd.statuses(2 * CROWD, CROWD_REQUESTS, number -> apps.get(number % 2).port(), "/crowd");
    System.out.println("Cold start, " + CROWD + " connections to each instance");
    report("requests", statuses.size());
    expect("admitted", Collections.frequency(statuses, 200), CROWD_LIMIT);
    expect("decided without Redis", sum(SoakInstance::decisionsWithoutRedis), 0);
  }

  private void faults(int rounds) throws InterruptedException {
    long linesBefore = sum(app -> app.logLines().size());
    var load = CompletableFuture.supplyAsync(() -> Crowd.run(CALLERS, this::call));
    long slowestRecovery = 0;
    try {
      for (int round = 0; round < rounds; round++) {
        slowestRecovery = Math.max(slowestRecovery, fault(redis::freeze, redis::thaw));
        slowestRecovery = Math.max(slowestRecovery, fault(redis::kill, redis::restart));
        slowestRecovery = Math.max(slowestRecovery, fault(redis::restart, () -> {}));
      }
      Thread.sleep(HEALTHY_MILLIS);
    } finally {
      over = true;
    }
    List<Sample> all = load.join();
    List<Sample> healthy = all.stream().filter(Sample::healthy).toList();
    Collection<Long> admitted =
        healthy.stream()
            .filter(sample -> sample.status() == 200)
            .collect(
                Collectors.groupingBy(
                    sample -> sample.rule() + sample.key(), Collectors.counting()))
            .values();

    System.out.println(3 * rounds + " faults, " + CALLERS + " connections");
    report("requests", all.size());
    report("longest wait, ms", all.stream().mapToLong(Sample::millis).max().orElseThrow());
    report(
        "longest wait while Redis was healthy, ms",
        healthy.stream().mapToLong(Sample::millis).max().orElseThrow());
    report("slowest recovery, ms", slowestRecovery);
    report("fail-closed 503", count(all, Soak::failedClosed));
    report("quotas used up while Redis was healthy", count(admitted, total -> total >= LIMIT));
    report("lines logged by both instances", sum(app -> app.logLines().size()) - linesBefore);
    expect("other 5xx", count(all, sample -> sample.status() >= 500 && !failedClosed(sample)), 0);
    expect(
        "admitted above the limit while Redis was healthy",
        admitted.stream().mapToLong(total -> Math.max(0, total - LIMIT)).sum(),
        0);
    expect(
        "failed open or closed while Redis was healthy",
        count(healthy, sample -> !sample.counted()),
        0);
  }

  /** Returns how many milliseconds after the repair both instances were counting again. */
  private long fault(Runnable begin, Runnable repair) throws InterruptedException {
    Thread.sleep(HEALTHY_MILLIS);
    int next = stretch + 1;
    stretch = UNHEALTHY;
    begin.run();
    Thread.sleep(FAULT_MILLIS);
    repair.run();
    long repaired = System.nanoTime();
    Poll.until(
        "both instances count again",
        () -> sum(app -> app.meter("ratelimit.store.up")) == apps.size());
    long recovery = millisSince(repaired);
    Thread.sleep(Math.max(0, RECOVERY_MILLIS - recovery));
    stretch = next;
    return recovery;
  }

  private List<Sample> call(int caller) {
    List<String> rules = List.copyOf(RULES.keySet());
    Random random = ThreadLocalRandom.current();
    List<Sample> samples = new ArrayList<>();
    try (var connection = new HttpConnection(apps.get(caller % 2).port())) {
      while (!over) {
        int began = stretch;
        String rule = rules.get(random.nextInt(rules.size()));
        // A few keys are flooded, and many stay within their quota.
        String key = began + "-" + random.nextInt(random.nextBoolean() ? 2 : KEYS);
        long start = System.nanoTime();
        HttpConnection.Response response = connection.get("/" + rule, key);
        boolean counted = response.headers().containsKey("x-ratelimit-limit");
        samples.add(
            new Sample(
                rule,
                key,
                began != UNHEALTHY && began == stretch,
                response.status(),
                counted,
                millisSince(start)));
      }
    }
    return samples;
  }

  private static boolean failedClosed(Sample sample) {
    return sample.status() == 503 && sample.rule().equals("closed");
  }

  private static long millisSince(long nanos) {
    return (System.nanoTime() - nanos) / 1_000_000;
  }

  private long sum(ToLongFunction<SoakInstance> figure) {
    return apps.stream().mapToLong(figure).sum();
  }

  private static <T> long count(Collection<T> items, Predicate<T> condition) {
    return items.stream().filter(condition).count();
  }

  private static void report(String what, long figure) {
    System.out.printf("  %-52s %,9d%n", what, figure);
  }

  private void expect(String what, long figure, long expected) {
    report(what + (figure == expected ? "" : " (MUST BE " + expected + ")"), figure);
    failed |= figure != expected;
  }
}
