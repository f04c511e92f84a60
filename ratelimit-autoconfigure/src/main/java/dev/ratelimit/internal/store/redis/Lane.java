package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.StoreFailure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The requests for one shard, on one link, until that link fails. It has no thread of its own. */
final class Lane {

  private static final int MAX_WAITING = 16_384;

  private final Link link;
  private final Exchange exchange;
  private final boolean cluster;
  private final BiConsumer<Throwable, Request> onFailure;

  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waitingCount = new AtomicInteger();
  private final Queue<Request> toRetry = new ConcurrentLinkedQueue<>();
  private final Queue<List<Request>> calls = new ConcurrentLinkedQueue<>();

  private final AtomicReference<@Nullable Thread> sender = new AtomicReference<>();
  private final AtomicReference<@Nullable StoreFailure> failure = new AtomicReference<>();
  private final Batching batching;
  private final Deadlines deadlines;

  /** The thread that delivers the replies. */
  private volatile @Nullable Thread clientThread;

  private volatile boolean lastCallWasQueued;

  /** Tells {@code onFailure}, once, the cause and a request that met it. */
  Lane(Link link, Exchange exchange, Driver driver, BiConsumer<Throwable, Request> onFailure) {
    this.link = link;
    this.exchange = exchange;
    cluster = driver.topology() != null;
    this.onFailure = onFailure;
    batching = new Batching(driver);
    deadlines = new Deadlines(link::heartbeat);
  }

  void submit(Request request) {
    StoreFailure failed = failure.get();
    if (failed != null || waitingCount.get() >= MAX_WAITING) {
      request.completeExceptionally(failed != null ? failed : StoreFailure.overload());
      return;
    }
    deadlines.start(request);
    request.inCrowd = batching.isCrowded();
    enqueue(request);
    if (failure.get() != null) {
      release();
    }
    pump();
  }

  private void enqueue(Request request) {
    waitingCount.incrementAndGet();
    waiting.add(request);
  }

  private void pump() {
    while (mayCall() && sender.compareAndSet(null, Thread.currentThread())) {
      try {
        if (mayCall()) {
          sendWaiting();
        }
      } finally {
        sender.set(null);
      }
    }
  }

  /**
   * Calls must reach Redis in order, since nobody waits for a refund. The client's own thread
   * writes at once, and would overtake a call that another thread has queued for it. Only a call
   * that Redis turns away, as in a resharding, can still be overtaken, which at worst refuses
   * early.
   */
  private boolean mayCall() {
    if (waiting.isEmpty()) {
      return false;
    }
    boolean direct = Thread.currentThread() == clientThread;
    boolean keepsOrder = link.isEstablished() && !(direct && lastCallWasQueued);
    return batching.isIdle() || (keepsOrder && batching.mayOverlap(waitingCount.get(), direct));
  }

  private void sendWaiting() {
    List<Request> batch = new ArrayList<>();
    int taken = 0;
    int most = waitingCount.get();
    for (int charges = 0; charges < Call.MAX_CHARGES && taken < most; taken++) {
      Request request = waiting.poll();
      if (request == null) {
        break;
      }
      if (!request.isDone()) {
        batch.add(request);
        charges += request.charges.size();
      }
    }
    waitingCount.addAndGet(-taken);

    if (cluster) {
      // One call may touch one slot, and different clients hardly ever share one.
      Map<String, List<Request>> byClient = new LinkedHashMap<>();
      for (Request request : batch) {
        byClient.computeIfAbsent(request.clientKey(), key -> new ArrayList<>(2)).add(request);
      }
      link.sendTogether(() -> byClient.values().forEach(this::call));
    } else if (!batch.isEmpty()) {
      call(batch);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void call(List<Request> batch) {
    calls.add(batch);
    lastCallWasQueued = Thread.currentThread() != clientThread;
    batching.sent(batch.size());
    CompletableFuture<Boolean> answered;
    try {
      StoreFailure failed = failure.get();
      answered =
          failed != null
              ? CompletableFuture.failedFuture(failed)
              : exchange.send(link, batch, nanos -> landed(batch, nanos));
    } catch (RuntimeException e) {
      answered = CompletableFuture.failedFuture(e);
    }
    answered.whenComplete((done, problem) -> ended(batch, done, problem));
  }

  /** Redis has replied, so the next call may go before these callers are woken. */
  private void landed(List<Request> batch, long tookNanos) {
    // A reply that comes before its sender has finished is delivered by that sender.
    if (sender.get() != Thread.currentThread()) {
      clientThread = Thread.currentThread();
    }
    deadlines.redisReplied();
    batching.replied(batch.size(), tookNanos, waitingCount.get());
    pump();
  }

  private void ended(List<Request> batch, Boolean answered, @Nullable Throwable problem) {
    if (problem != null) {
      fail(problem, batch.get(0));
    } else if (!answered) {
      toRetry.addAll(batch);
    }
    calls.remove(batch);
    if (problem != null) {
      batching.lost();
    }
    pump();
  }

  /** Ends the wait of every request whose time is up. */
  void tick() {
    if (!deadlines.tick(sender.get() != null || exchange.isAnswering(), !batching.isIdle())) {
      return;
    }
    for (int retries = toRetry.size(); retries > 0; retries--) {
      Request request = toRetry.remove();
      if (!request.isDone()) {
        enqueue(request);
      }
    }
    boolean silent = deadlines.isRedisSilent();
    forEachRequest(
        request -> {
          if (deadlines.isOverdue(request)) {
            if (silent) {
              fail(new TimeoutException("Redis did not answer in time"), request);
            } else {
              request.completeExceptionally(StoreFailure.overload());
            }
          }
        });
    pump();
  }

  /** Waits until every request submitted so far has ended. */
  void drain() {
    List<Request> open = new ArrayList<>();
    // While a batch is being formed, its requests are in no queue.
    while (!sender.compareAndSet(null, Thread.currentThread())) {
      Thread.onSpinWait();
    }
    forEachRequest(open::add);
    sender.set(null);
    pump();
    open.forEach(request -> request.exceptionally(failed -> List.of()).join());
  }

  /** One thread at a time, so that no caller learns of an outage before it is reported. */
  private synchronized void fail(Throwable cause, Request witness) {
    if (close(cause)) {
      onFailure.accept(cause, witness);
    }
    release();
  }

  /** Fails all present and later requests. */
  void shutDown() {
    close(new IllegalStateException("The rate limiter has shut down"));
    release();
  }

  private boolean close(Throwable cause) {
    boolean first =
        failure.get() == null && failure.compareAndSet(null, StoreFailure.outage(cause));
    if (first) {
      link.close();
    }
    return first;
  }

  private void release() {
    StoreFailure failed = Objects.requireNonNull(failure.get());
    forEachRequest(request -> request.completeExceptionally(failed));
  }

  private void forEachRequest(Consumer<Request> action) {
    Consumer<Request> unlessDone =
        request -> {
          if (!request.isDone()) {
            action.accept(request);
          }
        };
    waiting.forEach(unlessDone);
    toRetry.forEach(unlessDone);
    calls.forEach(batch -> batch.forEach(unlessDone));
  }
}
