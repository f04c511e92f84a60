package dev.ratelimit.internal.store.memory;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.FIXED_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Client;
import dev.ratelimit.store.TestStores;
import dev.ratelimit.testsupport.Poll;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ConcurrencyTest {

  private static final int THREADS = 16;
  private static final int CAP = 200;
  private static final long HOUR = 3_600_000;

  private final AtomicLong now = new AtomicLong(500_000 * HOUR);

  /** Runs once, at the next reading of the clock: a decision reads it with its keys locked. */
  private final AtomicReference<Runnable> whileLocked = new AtomicReference<>();

  private final MemoryStore store = TestStores.memory(this::millis, CAP);
  private final ExecutorService threads = Executors.newCachedThreadPool(Daemons.named("test"));

  private long millis() {
    Runnable action = whileLocked.getAndSet(null);
    if (action != null) {
      action.run();
    }
    return now.get();
  }

  @AfterEach
  void close() {
    threads.shutdownNow();
    store.close();
  }

  /** Every thread makes the numbered calls; the result is how many were admitted in all. */
  private long race(int calls, IntPredicate call) throws Exception {
    var start = new CyclicBarrier(THREADS);
    Callable<Long> work =
        () -> {
          start.await();
          return IntStream.range(0, calls).filter(call).count();
        };
    long admitted = 0;
    for (Future<Long> count : threads.invokeAll(Collections.nCopies(THREADS, work))) {
      admitted += count.get();
    }
    return admitted;
  }

  private boolean admits(List<Charge> charges) {
    return store.acquire(charges).join().stream().allMatch(Decision::allowed);
  }

  @ParameterizedTest
  @EnumSource
  void manyThreadsGetExactlyTheLimit(BuiltInAlgorithm algorithm) throws Exception {
    Client client = Client.of(store, algorithm, Client.quota(20_000, HOUR));
    assertThat(race(2_500, call -> client.take(1).allowed())).isEqualTo(20_000);
  }

  @Test
  void keysInAnyOrderNeitherDeadlockNorLoseACharge() throws Exception {
    Client wide = Client.of(store, SLIDING_WINDOW, Quota.of(100_000, HOUR));
    Client tight = Client.of(store, FIXED_WINDOW, Quota.of(30_000, HOUR));
    var random = new Random(1);

    long admitted =
        race(
            3_000,
            call -> {
              var charges =
                  new ArrayList<>(
                      List.of(wide.charge(1), wide.withKey("b").charge(2), tight.charge(1)));
              Collections.shuffle(charges, random);
              return admits(charges);
            });

    assertThat(admitted).isEqualTo(30_000);
    assertThat(wide.remaining()).isEqualTo(70_000);
    assertThat(wide.withKey("b").remaining()).isEqualTo(40_000);
  }

  @Test
  void refundsThatKeepDroppingAKeyLoseNoOtherCharge() throws Exception {
    Client client = Client.of(store, SLIDING_WINDOW_LOG, Quota.of(1000, HOUR));
    race(
        100 * 20,
        call -> {
          Client key = client.withKey("key-" + call / 20);
          Decision admission = key.take(1);
          if (call % 20 < 19) {
            key.refund(1, admission);
          }
          return true;
        });
    assertThat(IntStream.range(0, 100).mapToLong(i -> client.withKey("key-" + i).remaining()))
        .containsOnly(1000L - THREADS);
  }

  @Test
  void aSweepThatWaitedForAKeySeesItsNewCharge() throws Exception {
    Client client = Client.of(store, SLIDING_WINDOW, Quota.of(1, HOUR));
    client.take(1);
    now.addAndGet(HOUR);
    var sweep = new FutureTask<>(store::sweep, null);
    whileLocked.set(() -> startUntilBlocked(sweep));

    assertThat(client.take(1).allowed()).isTrue();
    sweep.get();

    assertThat(client.take(1).allowed()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aRequestThatWaitedForADroppedKeyChargesItsSuccessor(int keys) throws Exception {
    Client client = Client.of(store, SLIDING_WINDOW, Quota.of(5, HOUR));
    var charges = List.of(client.charge(1), client.withKey("other").charge(1)).subList(0, keys);
    client.withKey("other").take(1);
    Decision admission = client.take(1);
    var request = new FutureTask<>(() -> admits(charges));
    whileLocked.set(() -> startUntilBlocked(request));

    client.refund(1, admission);

    assertThat(request.get()).isTrue();
    assertThat(client.remaining()).isEqualTo(4);
  }

  private static void startUntilBlocked(Runnable work) {
    Thread thread = Daemons.named("test").newThread(work);
    thread.start();
    Poll.until("it waits for the key", () -> thread.getState() == Thread.State.BLOCKED);
  }

  @Test
  void evictionsSweepsAndResetsKeepTheCapExact() throws Exception {
    Client log = Client.of(store, SLIDING_WINDOW_LOG, Quota.of(50, 2_000));
    var random = new Random(2);

    race(
        4_000,
        call -> {
          now.incrementAndGet();
          Client busy = log.withKey("busy-" + random.nextInt(8));
          Client rare = log.withKey("rare-" + random.nextInt(10 * CAP));
          switch (random.nextInt(200)) {
            case 0 -> store.sweep();
            case 1, 2, 3 -> busy.reset();
            case 4, 5, 6 -> rare.refund(1, rare.take(1));
            default -> admits(List.of(busy.charge(1), rare.charge(1)));
          }
          return true;
        });

    assertThat(store.size()).isLessThanOrEqualTo(CAP + 2 * THREADS);
    store.clear();
    IntStream.range(0, 2 * CAP).forEach(i -> log.withKey("after-" + i).take(1));
    assertThat(store.size()).isEqualTo(CAP);
  }
}
