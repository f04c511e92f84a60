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
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Turns a lane's requests into calls on one link. It has no thread of its own: whichever thread
 * brings a request or a reply sends the next call, if {@link Batching} says that it is time.
 */
final class RedisSender implements Sender {

  private final Lane lane;
  private final Link link;
  private final BatchRunner runner;
  private final RedisStore store;
  private final Driver driver;
  private final ServerRestrictions restrictions;
  private final Batching batching;
  private final AtomicReference<@Nullable Thread> sendingThread = new AtomicReference<>();

  /** The thread that delivers the replies. */
  private volatile @Nullable Thread clientThread;

  private volatile boolean lastCallWasQueued;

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
    if (batching.isCrowded()) {
      request.joinsCrowd();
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
    while (isCallDue() && sendingThread.compareAndSet(null, Thread.currentThread())) {
      try {
        if (isCallDue()) {
          sendBatch(lane.take(Call.MAX_CHARGES));
        }
      } finally {
        sendingThread.set(null);
      }
    }
  }

  private boolean isCallDue() {
    if (!lane.hasWaiting()) {
      return false;
    }
    boolean onClientThread = Thread.currentThread() == clientThread;
    return batching.isIdle()
        || (!couldOvertake(onClientThread) && batching.mayOverlap(lane.waiting(), onClientThread));
  }

  /**
   * Whether a call made now could reach Redis before one in flight. The client's own thread writes
   * at once, while a call from any other thread is first queued for it.
   */
  private boolean couldOvertake(boolean onClientThread) {
    return onClientThread && lastCallWasQueued;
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
    lastCallWasQueued = Thread.currentThread() != clientThread;
    batching.sent(batch.size());
    CompletableFuture<Boolean> answered;
    try {
      answered = runner.send(link, batch, nanos -> replied(batch, nanos));
    } catch (RuntimeException e) {
      answered = CompletableFuture.failedFuture(e);
    }
    answered.whenComplete((done, problem) -> ended(batch, done, problem));
  }

  /** Redis has replied, so the next call may go before these callers are woken. */
  private void replied(List<Request> batch, long tookNanos) {
    // A reply that comes before its sender has finished is delivered by that sender.
    if (sendingThread.get() != Thread.currentThread()) {
      clientThread = Thread.currentThread();
    }
    batching.replied(batch.size(), tookNanos, lane.waiting());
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
    return sendingThread.get() != null || runner.isAnswering();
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
