package dev.ratelimit.bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.Assert;

/**
 * A contestant's JVM for a {@link Sweep}. It takes one turn for each line of its input, such as
 * {@code callers=64} or {@code callers=200 arrivals=20000}, and answers with a line of figures.
 */
public final class Load {
  private static final long SETTLE_MILLIS = 100;
  private static final long TURN_MILLIS = 500;

  private final Workload workload;
  private final Contestant contestant;
  private final String[] keys;
  private final Executor threads;
  private final Recorder latency = new Recorder(2);
  private final SplittableRandom seeds = new SplittableRandom(1);
  private volatile boolean running;

  private Load(Workload workload, Contestant contestant) {
    this.workload = workload;
    this.contestant = contestant;
    keys =
        IntStream.range(0, workload.number("keys", 1))
            .mapToObj(Workload::key)
            .toArray(String[]::new);
    threads =
        workload.has("virtual") ? new VirtualThreadTaskExecutor() : new SimpleAsyncTaskExecutor();
  }

  public static void main(String[] args) throws Exception {
    var workload = new Workload(args[0]);
    try (Contestant contestant = Contestant.of(workload);
        var turns = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
      var load = new Load(workload, contestant);
      for (String turn; (turn = turns.readLine()) != null; ) {
        System.out.println(load.take(new Workload(turn)));
      }
    }
  }

  private String take(Workload turn) throws InterruptedException {
    int callers = turn.number("callers", 1);
    double meanGapNanos =
        turn.number("arrivals", 0) > 0 ? 1e9 * callers / turn.number("arrivals", 0) : 0;
    running = true;
    List<CompletableFuture<?>> calling = new ArrayList<>();
    var go = new CompletableFuture<Void>();
    for (int i = 0; i < callers; i++) {
      SplittableRandom random = seeds.split();
      calling.add(CompletableFuture.runAsync(() -> call(go, random, meanGapNanos), threads));
    }
    go.complete(null);
    Thread.sleep(SETTLE_MILLIS);

    double cpuBefore = RedisCpu.micros(workload);
    long start = System.nanoTime();
    latency.reset();
    Thread.sleep(TURN_MILLIS);
    Histogram nanos = latency.getIntervalHistogram();
    double seconds = (System.nanoTime() - start) / 1e9;
    double cpu = RedisCpu.micros(workload) - cpuBefore;

    running = false;
    calling.forEach(CompletableFuture::join);
    return "%s %s %s %s"
        .formatted(
            nanos.getTotalCount() / seconds,
            nanos.getValueAtPercentile(50) / 1e3,
            nanos.getValueAtPercentile(99) / 1e3,
            cpu / nanos.getTotalCount());
  }

  /** With gaps, a call is timed from when it was due, so that a stall delays all that it should. */
  private void call(CompletableFuture<?> go, SplittableRandom random, double meanGapNanos) {
    Contestant caller = contestant.forOneThread();
    go.join();
    for (long due = System.nanoTime(); running; ) {
      due =
          meanGapNanos == 0
              ? System.nanoTime()
              : due + (long) (meanGapNanos * random.nextExponential());
      while (due - System.nanoTime() > 0) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      try {
        Assert.state(caller.admits(keys[random.nextInt(keys.length)]), "Void: a refusal");
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
      latency.recordValue(System.nanoTime() - due);
    }
  }
}
