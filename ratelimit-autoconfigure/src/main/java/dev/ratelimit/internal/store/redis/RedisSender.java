package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.guard.Lane;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.internal.store.guard.Sender;
import dev.ratelimit.internal.store.redis.connection.Driver;
import dev.ratelimit.internal.store.redis.connection.Link;
import dev.ratelimit.internal.store.redis.connection.NotRun;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Turns a lane's requests into calls on one link, when {@link Batching} allows.
 *
 * <p>Where the client has an event loop, the call is formed there. It has to pass that thread
 * anyway, and so takes along all who arrive while the thread wakes or is busy.
 */
final class RedisSender implements Sender {

  private final Lane lane;
  private final Link link;
  private final BatchRunner runner;
  private final RedisStore store;
  private final Driver driver;
  private final ServerRestrictions restrictions;
  private final Batching batching;
  private final AtomicBoolean sending = new AtomicBoolean();
  private final AtomicBoolean timerIsSet = new AtomicBoolean();

  /** Known from the first reply. It never changes, since calls from two loops could overtake. */
  private volatile @Nullable Executor eventLoop;

  /** After a failure the first request is a probe, and Redis may have moved or changed. */
  private volatile boolean needsPreparing;

  RedisSender(
      Lane lane,
      RedisStore store,
      Driver driver,
      ServerRestrictions restrictions,
      boolean afterFailure) {
    this.lane = lane;
    this.store = store;
    this.driver = driver;
    link = driver.newLink();
    runner = store.newBatchRunner();
    batching = new Batching(driver, restrictions);
    this.restrictions = restrictions;
    needsPreparing = afterFailure;
  }

  @Override
  public void send(Request request) {
    if (needsPreparing) {
      needsPreparing = false;
      prepareFor(request);
      return;
    }
    lane.enqueue(request);
    sendWhatIsDue();
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void prepareFor(Request probe) {
    store
        .prepare(link, probe.charges.get(0).key())
        .whenComplete(
            (ready, problem) -> {
              if (problem == null) {
                send(probe);
              } else {
                lane.failed(List.of(probe), problem);
              }
            });
  }

  @Override
  public void sendWhatIsDue() {
    while (!sending.get() && hasWorkAndRoom()) {
      long nanos = batching.nanosUntilNextCall();
      if (nanos > 0) {
        comeBackIn(nanos);
        return;
      }
      if (sending.compareAndSet(false, true) && !handToEventLoop()) {
        sendCall();
      }
    }
  }

  private boolean hasWorkAndRoom() {
    return lane.hasWaiting() && batching.hasRoom();
  }

  /** Not by the event loop's timer, which without a native transport counts whole milliseconds. */
  private void comeBackIn(long nanos) {
    if (!timerIsSet.get() && timerIsSet.compareAndSet(false, true)) {
      CompletableFuture.delayedExecutor(nanos, TimeUnit.NANOSECONDS, Runnable::run)
          .execute(
              () -> {
                timerIsSet.set(false);
                sendWhatIsDue();
              });
    }
  }

  private boolean handToEventLoop() {
    Executor loop = eventLoop;
    if (loop == null) {
      return false;
    }
    try {
      loop.execute(
          () -> {
            sendCall();
            sendWhatIsDue();
          });
      return true;
    } catch (RejectedExecutionException endedWithItsClient) {
      eventLoop = null;
      return false;
    }
  }

  private void sendCall() {
    try {
      // Another thread may have used the room before this one had its turn.
      if (batching.hasRoom()) {
        sendBatch(lane.take(Call.MAX_CHARGES));
      }
    } finally {
      sending.set(false);
    }
  }

  private void sendBatch(List<Request> batch) {
    if (restrictions.enforcesSlots()) {
      Map<Object, List<Request>> bySlot = new LinkedHashMap<>();
      for (Request request : batch) {
        Object slot = store.partitionOf(request.charges.get(0));
        bySlot.computeIfAbsent(slot, key -> new ArrayList<>(2)).add(request);
      }
      link.sendTogether(() -> bySlot.values().forEach(this::call));
    } else if (!batch.isEmpty()) {
      call(batch);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void call(List<Request> batch) {
    batching.sent(batch.size());
    CompletableFuture<Boolean> answered;
    try {
      answered = runner.send(link, batch, nanos -> replied(batch, nanos));
    } catch (RuntimeException e) {
      answered = CompletableFuture.failedFuture(e);
    }
    answered.whenComplete((done, problem) -> ended(batch, done, problem));
  }

  private void replied(List<Request> batch, long tookNanos) {
    if (eventLoop == null) {
      eventLoop = driver.currentEventLoop();
    }
    batching.replied(batch.size(), lane.waiting());
    lane.replied(tookNanos);
    sendWhatIsDue();
  }

  private void ended(List<Request> batch, Boolean answered, @Nullable Throwable problem) {
    if (problem == null) {
      if (!answered) {
        lane.sendAgain(batch);
      }
      sendWhatIsDue();
    } else if (NotRun.explains(problem)) {
      lane.failedBeforeRunning(batch, problem);
    } else {
      lane.failed(batch, problem);
    }
  }

  @Override
  public boolean isBusy() {
    return sending.get() || runner.isAnswering();
  }

  @Override
  public CompletableFuture<?> heartbeat() {
    return driver.heartbeat();
  }

  @Override
  public void close() {
    link.close();
  }
}
