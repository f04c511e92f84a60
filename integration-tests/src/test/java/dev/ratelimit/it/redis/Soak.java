package dev.ratelimit.it.redis;

import dev.ratelimit.testsupport.Poll;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Two fresh JVMs on one store under default settings: first a crowd from a cold start, then mixed
 * load while the store is frozen, killed and restarted. Run it with {@code scripts/soak}.
 *
 * <p>Each healthy stretch has API keys of its own, which stay in use through the outage that ends
 * it. So what a key may be admitted is known: no quota recovers within a run.
 */
final class Soak {

  private static final int INSTANCES = 2;
  private static final int CROWD = 256;
  private static final int CROWD_REQUESTS = 20;
  private static final int CROWD_LIMIT = 5000;
  private static final int CALLERS = 32;
  private static final int KEYS = 1000;
  private static final int LIMIT = 20;
  private static final long HEALTHY_MILLIS = 6000;
  private static final long FAULT_MILLIS = 3000;
  private static final long RECOVERY_MILLIS = 2000;

  private static final Map<String, String> RULES =
      Map.of(
          "window", "algorithm=sliding-window",
          "log", "algorithm=sliding-window-log",
          "bucket", "algorithm=token-bucket",
          "leased", "lease=4",
          "closed", "failure-policy=closed",
          "open", "failure-policy=open");

  private enum State {
    HEALTHY,
    DOWN,
    /** Has keys of its own, since a restarted Redis has forgotten the others. */
    RECOVERING
  }

  private record Phase(int stretch, State state) {}

  private record Fault(String name, Runnable begin, long millis, Runnable repair) {}

  /** One request. It is healthy only if it began and ended in the same healthy phase. */
  private record Sample(
      int instance, String rule, int key, Phase began, boolean healthy, int status, long millis) {

    /** Names the quota that it drew on. */
    String quota() {
      return rule + " " + began.stretch() + " " + key;
    }
  }

  private final SoakStore store;
  private final List<SoakInstance> apps;
  private volatile Phase phase = new Phase(0, State.HEALTHY);
  private volatile boolean over;
  private long slowestRecovery;
  private long withoutHealthyStore;
  private boolean failed;

  private Soak(SoakStore store, List<SoakInstance> apps) {
    this.store = store;
    this.apps = apps;
  }

  /** Takes the directory for the applications' logs, the number of rounds, and the stores. */
  public static void main(String[] args) throws Exception {
    boolean passed = true;
    for (String store : List.of(args).subList(2, args.length)) {
      passed &= passes(store, Integer.parseInt(args[1]), Path.of(args[0]));
    }
    System.exit(passed ? 0 : 1);
  }

  private static boolean passes(String name, int rounds, Path logs)
      throws IOException, InterruptedException {
    System.out.println("== " + name);
    try (var store = SoakStore.start(name);
        var one = new SoakInstance(logs.resolve("soak-" + name + "-1.log"), properties(store));
        var two = new SoakInstance(logs.resolve("soak-" + name + "-2.log"), properties(store))) {
      var soak = new Soak(store, List.of(one, two));
      soak.apps.forEach(SoakInstance::awaitStart);
      soak.coldStart();
      soak.faults(rounds);
      return !soak.failed;
    }
  }

  private static List<String> properties(SoakStore store) {
    List<String> properties = new ArrayList<>(store.properties());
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
        Crowd.statuses(
            INSTANCES * CROWD,
            CROWD_REQUESTS,
            number -> apps.get(number % INSTANCES).port(),
            "/crowd");
    System.out.println("Cold start, " + CROWD + " connections to each instance");
    report("requests", statuses.size());
    expect("admitted", Collections.frequency(statuses, 200), CROWD_LIMIT);
    expect("decided without the store", sum(SoakInstance::decisionsWithoutStore), 0);
  }

  private void faults(int rounds) throws InterruptedException {
    List<Fault> faults = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      faults.add(new Fault("frozen", store.freeze(), FAULT_MILLIS, store.thaw()));
      faults.add(new Fault("killed", store.kill(), FAULT_MILLIS, store.restart()));
      faults.add(new Fault("restarted", store.kill(), 0, store.restart()));
    }
    long linesBefore = sum(app -> app.logLines().size());
    var load = CompletableFuture.supplyAsync(() -> Crowd.run(CALLERS, this::call));
    try {
      for (Fault fault : faults) {
        stayHealthy();
        undergo(fault);
      }
      stayHealthy();
    } finally {
      over = true;
    }
    List<Sample> all = load.join();

    System.out.println(faults.size() + " faults, " + CALLERS + " connections");
    report("lines logged by both instances", sum(app -> app.logLines().size()) - linesBefore);
    judgeWhole(all);
    System.out.println("Admitted above the limit of " + LIMIT + ", under the default policy");
    for (int stretch = 0; stretch < faults.size(); stretch++) {
      judgeOutage(all, stretch, faults.get(stretch).name());
    }
  }

  private void stayHealthy() throws InterruptedException {
    long before = sum(SoakInstance::decisionsWithoutStore);
    Thread.sleep(HEALTHY_MILLIS);
    withoutHealthyStore += sum(SoakInstance::decisionsWithoutStore) - before;
  }

  private void undergo(Fault fault) throws InterruptedException {
    int stretch = phase.stretch();
    phase = new Phase(stretch, State.DOWN);
    fault.begin().run();
    Thread.sleep(fault.millis());
    phase = new Phase(stretch, State.RECOVERING);
    fault.repair().run();
    long repaired = System.nanoTime();
    Poll.until(
        "both instances count again",
        () -> sum(app -> app.meter("ratelimit.store.up")) == INSTANCES);
    long recovery = millisSince(repaired);
    slowestRecovery = Math.max(slowestRecovery, recovery);
    Thread.sleep(Math.max(0, RECOVERY_MILLIS - recovery));
    phase = new Phase(stretch + 1, State.HEALTHY);
  }

  private List<Sample> call(int caller) {
    List<String> rules = List.copyOf(RULES.keySet());
    Random random = ThreadLocalRandom.current();
    List<Sample> samples = new ArrayList<>();
    int instance = caller % INSTANCES;
    try (var connection = new HttpConnection(apps.get(instance).port())) {
      while (!over) {
        Phase began = phase;
        String rule = rules.get(random.nextInt(rules.size()));
        // Many keys stay within their quota. Two are flooded, and in an outage two more.
        int flooded = began.state() == State.DOWN ? 4 : 2;
        int key = random.nextInt(random.nextBoolean() ? flooded : KEYS);
        String apiKey = began.stretch() + (began.state() == State.RECOVERING ? "r" : "-") + key;
        long start = System.nanoTime();
        int status = connection.get("/" + rule, apiKey).status();
        boolean healthy = began.state() == State.HEALTHY && began.equals(phase);
        samples.add(new Sample(instance, rule, key, began, healthy, status, millisSince(start)));
      }
    }
    return samples;
  }

  private void judgeWhole(List<Sample> all) {
    List<Sample> healthy = all.stream().filter(Sample::healthy).toList();
    Collection<Long> admitted = admittedByQuota(healthy.stream());
    report("requests", all.size());
    report("longest wait, ms", all.stream().mapToLong(Sample::millis).max().orElseThrow());
    report(
        "longest wait while the store was healthy, ms",
        healthy.stream().mapToLong(Sample::millis).max().orElseThrow());
    report("slowest recovery, ms", slowestRecovery);
    report("fail-closed 503", count(all, Soak::failedClosed));
    report("quotas used up while the store was healthy", count(admitted, total -> total >= LIMIT));
    expect("other 5xx", count(all, sample -> sample.status() >= 500 && !failedClosed(sample)), 0);
    expect(
        "admitted above the limit while the store was healthy",
        admitted.stream().mapToLong(Soak::excess).sum(),
        0);
    expect("decided without the store while it was healthy", withoutHealthyStore, 0);
    expect("admitted in an outage after the store had refused", liftedRefusals(all), 0);
  }

  /** Under any policy. A leased key is left out: permits that come back rightly admit it again. */
  private static long liftedRefusals(List<Sample> all) {
    Set<String> refused =
        all.stream()
            .filter(sample -> sample.healthy() && sample.status() == 429)
            .map(sample -> sample.instance() + sample.quota())
            .collect(Collectors.toSet());
    return count(
        all,
        sample ->
            sample.began().state() == State.DOWN
                && sample.status() == 200
                && !sample.rule().equals("leased")
                && refused.contains(sample.instance() + sample.quota()));
  }

  private void judgeOutage(List<Sample> all, int stretch, String fault) {
    Collection<Long> admitted =
        admittedByQuota(
            all.stream()
                .filter(sample -> sample.began().stretch() == stretch)
                .filter(sample -> sample.began().state() != State.RECOVERING)
                .filter(sample -> !RULES.get(sample.rule()).startsWith("failure-policy")));
    long most = admitted.stream().mapToLong(Soak::excess).max().orElseThrow();
    boolean kept = most <= INSTANCES * LIMIT;
    report(fault + ": all keys together", admitted.stream().mapToLong(Soak::excess).sum());
    report(
        fault + ": most for one key" + (kept ? "" : " (MUST BE AT MOST A QUOTA AN INSTANCE)"),
        most);
    failed |= !kept;
  }

  private static Collection<Long> admittedByQuota(Stream<Sample> samples) {
    return samples
        .filter(sample -> sample.status() == 200)
        .collect(Collectors.groupingBy(Sample::quota, Collectors.counting()))
        .values();
  }

  private static long excess(long admitted) {
    return Math.max(0, admitted - LIMIT);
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
    System.out.printf("  %-56s %,9d%n", what, figure);
  }

  private void expect(String what, long figure, long expected) {
    report(what + (figure == expected ? "" : " (MUST BE " + expected + ")"), figure);
    failed |= figure != expected;
  }
}
