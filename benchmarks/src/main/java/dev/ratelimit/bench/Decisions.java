package dev.ratelimit.bench;

import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.ThreadParams;

/**
 * The one JMH benchmark: a decision on a random key. Any unexpected answer fails the run. Keys are
 * equally likely, unless the workload says {@code zipf}, or {@code unique} for a new key each time.
 */
@SuppressWarnings("NullAway.Init") // JMH sets the state up
public class Decisions {

  /** The contestant and its keys. */
  @State(org.openjdk.jmh.annotations.Scope.Benchmark)
  public static class Shared {

    @Param("who=ours")
    public String words;

    Contestant contestant;
    String[] keys;
    boolean expected;
    boolean unique;

    @Setup
    public void start() throws Exception {
      var workload = new Workload(words);
      contestant = Contestant.of(workload);
      keys =
          IntStream.range(0, workload.number("keys", 1))
              .mapToObj(Workload::key)
              .toArray(String[]::new);
      expected = !workload.has("flood");
      if (workload.has("flood")) {
        contestant.admits(keys[0]);
      } else if (workload.has("filled")) {
        contestant.admitAll(keys);
      } else if (!workload.isShared()) {
        age();
      }
      keys = workload.has("zipf") ? Workload.zipf(keys) : keys;
      unique = workload.has("unique");
    }

    /** A server's limiters have outlived collections, which changes what a write to them costs. */
    private void age() throws Exception {
      Contestant caller = contestant.forOneThread();
      for (String key : keys) {
        caller.admits(key);
      }
      System.gc();
    }

    @TearDown
    public void stop() {
      contestant.close();
    }
  }

  /** One thread's way of calling. */
  @State(org.openjdk.jmh.annotations.Scope.Thread)
  public static class Calling {

    private Contestant contestant;
    private String[] keys;
    private boolean expected;
    private long random;
    private int calls;
    private int nextUnique;

    /** The threads' unique keys interleave. 0 if keys repeat. */
    private int uniqueStep;

    @Setup
    public void start(Shared shared, ThreadParams thread) {
      contestant = shared.contestant.forOneThread();
      keys = shared.keys;
      expected = shared.expected;
      random = new SplittableRandom(thread.getThreadIndex()).nextLong();
      nextUnique = thread.getThreadIndex();
      uniqueStep = shared.unique ? thread.getThreadCount() : 0;
    }

    private String nextKey() {
      if (uniqueStep > 0) {
        nextUnique = (nextUnique + uniqueStep) % Workload.ADDRESSES;
        return Workload.key(nextUnique);
      }
      random = random * 6364136223846793005L + 1442695040888963407L;
      return keys[(int) (((random >>> 32) * keys.length) >>> 32)];
    }

    void decide() throws Exception {
      if (contestant.admits(nextKey()) != expected) {
        throw new IllegalStateException("Void: a request was not decided as the workload intends");
      }
    }
  }

  @Benchmark
  public void decide(Calling calling) throws Exception {
    if (calling.calls++ % Probes.TIME_ONE_IN != 0) {
      calling.decide();
    } else {
      long start = System.nanoTime();
      calling.decide();
      Probes.LATENCY.recordValue(System.nanoTime() - start);
    }
  }
}
