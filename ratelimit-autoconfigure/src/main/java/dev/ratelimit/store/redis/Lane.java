package dev.ratelimit.store.redis;

import dev.ratelimit.store.StoreFailure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The requests for one shard, on one link, until that link fails.
 *
 * <p>There is no timer and no sending thread. A lone request goes at once, and what queues during a
 * call goes as the next, before the callers of the last are woken. A crowd is sent in halves, so
 * that Redis works on one while the other runs. On a slow network a few calls overlap, so that a
 * request waits for one round trip and not two.
 *
 * <p>Deadlines are counted in the ticks of a watchdog rather than read from a clock. A tick counts
 * only if this process is waiting for Redis alone: no thread is sending or handing out answers, and
 * the client's threads have had a turn since the last. So a pause or a busy machine is not mistaken
 * for an outage.
 */
final class Lane {

  static final int TICKS_PER_TIMEOUT = 25;

  /** Extra ticks for the probes at start-up, which keep no request waiting. */
  private static final int WARM_UP_GRACE = 8 * TICKS_PER_TIMEOUT;

  /** Ends the waits even if the application has blocked the client's threads for good. */
  private static final int MAX_STALLED_TICKS = 20 * TICKS_PER_TIMEOUT;

  private static final int MAX_WAITING = 16_384;
  private static final int MAX_CALLS = 8;
  private static final int SMALLEST_HALF = 16;

  /** A Redis that has never answered faster than this is far away, and idle while calls travel. */
  private static final long FAR_NANOS = 250_000;

  private static final long OVERLAP_NEAR_AFTER_NANOS = 1_000_000;

  private final Link link;
  private final Exchange exchange;
  private final boolean cluster;
  private final BiConsumer<Throwable, Request> onFailure;

  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waitingCount = new AtomicInteger();
  private final Queue<Request> toRetry = new ConcurrentLinkedQueue<>();
  private final Queue<List<Request>> calls = new ConcurrentLinkedQueue<>();
  private final AtomicInteger callCount = new AtomicInteger();
  private final AtomicBoolean sending = new AtomicBoolean();
  private final AtomicReference<@Nullable StoreFailure> failure = new AtomicReference<>();
  private final AtomicLong ticks = new AtomicLong();
  private volatile long repliedAtTick = -TICKS_PER_TIMEOUT;
  private volatile long sentAtNanos;
  private volatile int lastBatchSize;
  private volatile long fastestNanos = Long.MAX_VALUE;

  // Only the watchdog uses these.
  private CompletableFuture<?> heartbeat = CompletableFuture.completedFuture(null);
  private long stalledTicks;

  /** Tells {@code onFailure}, once, the cause and a request that met it. */
  Lane(Link link, Exchange exchange, boolean cluster, BiConsumer<Throwable, Request> onFailure) {
    this.link = link;
    this.exchange = exchange;
    this.cluster = cluster;
    this.onFailure = onFailure;
  }

  void submit(Request request) {
    StoreFailure failed = failure.get();
    if (failed != null || waitingCount.get() >= MAX_WAITING) {
      request.completeExceptionally(failed != null ? failed : StoreFailure.overload());
      return;
    }
    request.arrivedAt =
        ticks.get() + (request.operation == Request.Operation.PROBE ? WARM_UP_GRACE : 0);
    enqueue(request);
    if (failure.get() != null) {
      release();
    }
    pump(!exchange.isAnswering());
  }

  private void enqueue(Request request) {
    waitingCount.incrementAndGet();
    waiting.add(request);
  }

  /**
   * Calls must reach Redis in order, since nobody waits for a refund. A write from the client's own
   * thread would overtake those queued for that thread, so from there no call may overlap another.
   */
  private void pump(boolean mayOverlap) {
    while (mayCall(mayOverlap) && sending.compareAndSet(false, true)) {
      try {
        if (mayOverlap || callCount.get() == 0) {
          sendWaiting();
        }
      } finally {
        sending.set(false);
      }
    }
  }

  private boolean mayCall(boolean mayOverlap) {
    int inFlight = callCount.get();
    return !waiting.isEmpty()
        && (inFlight == 0
            || (mayOverlap
                && inFlight < MAX_CALLS
                && (isFar() || System.nanoTime() - sentAtNanos > OVERLAP_NEAR_AFTER_NANOS)));
  }

  private boolean isFar() {
    return fastestNanos > FAR_NANOS;
  }

  private void sendWaiting() {
    List<Request> batch = new ArrayList<>();
    int taken = 0;
    int half = Math.max(SMALLEST_HALF, (waitingCount.get() + lastBatchSize + 1) / 2);
    for (int charges = 0;
        charges < Call.MAX_CHARGES && (cluster || isFar() || taken < half);
        taken++) {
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
    sentAtNanos = System.nanoTime();
    if (cluster) {
      // One call may touch one slot, and different clients hardly ever share one.
      Map<String, List<Request>> byClient = new LinkedHashMap<>();
      for (Request request : batch) {
        byClient.computeIfAbsent(request.clientKey(), key -> new ArrayList<>(2)).add(request);
      }
      byClient.values().forEach(this::call);
    } else if (!batch.isEmpty()) {
      call(batch);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void call(List<Request> batch) {
    callCount.incrementAndGet();
    calls.add(batch);
    long start = sentAtNanos;
    CompletableFuture<Boolean> answered;
    try {
      StoreFailure failed = failure.get();
      answered =
          failed != null
              ? CompletableFuture.failedFuture(failed)
              : exchange.send(link, batch, () -> landed(batch, start));
    } catch (RuntimeException e) {
      answered = CompletableFuture.failedFuture(e);
    }
    answered.whenComplete((done, problem) -> ended(batch, done, problem));
  }

  /** Redis has replied, so the next call may go. */
  private void landed(List<Request> batch, long sentAt) {
    fastestNanos = Math.min(fastestNanos, System.nanoTime() - sentAt);
    repliedAtTick = ticks.get();
    lastBatchSize = batch.size();
    callCount.decrementAndGet();
    pump(false);
  }

  private void ended(List<Request> batch, Boolean answered, @Nullable Throwable problem) {
    if (problem != null) {
      fail(problem, batch.get(0));
    } else if (!answered) {
      toRetry.addAll(batch);
    }
    calls.remove(batch);
    if (problem != null) {
      callCount.decrementAndGet();
    }
    pump(false);
    if (isFar() && mayCall(true)) {
      link.elsewhere(() -> pump(true));
    }
  }

  /** Ends the wait of every request whose time is up. */
  void tick() {
    boolean stalled = sending.get() || exchange.isAnswering() || !heartbeat.isDone();
    if (repliedAtTick == ticks.get() || callCount.get() == 0) {
      stalledTicks = stalled ? stalledTicks : 0;
    }
    // One allowance for a whole silence, however often the process stalls during it.
    if (stalled && stalledTicks++ < MAX_STALLED_TICKS) {
      return;
    }
    long now = ticks.incrementAndGet();
    if (!stalled && callCount.get() > 0 && now - repliedAtTick > 1) {
      heartbeat = link.heartbeat();
    }
    for (int retries = toRetry.size(); retries > 0; retries--) {
      Request request = toRetry.remove();
      if (!request.isDone()) {
        enqueue(request);
      }
    }
    boolean silent = now - repliedAtTick > TICKS_PER_TIMEOUT / 2;
    forEachRequest(
        request -> {
          if (now - request.arrivedAt >= TICKS_PER_TIMEOUT - 1) {
            if (silent) {
              fail(new TimeoutException("Redis did not answer in time"), request);
            } else {
              request.completeExceptionally(StoreFailure.overload());
            }
          }
        });
    pump(true);
  }

  /** Waits until every request submitted so far has ended. */
  void drain() {
    List<Request> open = new ArrayList<>();
    // While a batch is being formed, its requests are in no queue.
    while (!sending.compareAndSet(false, true)) {
      Thread.onSpinWait();
    }
    forEachRequest(open::add);
    sending.set(false);
    pump(true);
    open.forEach(request -> request.exceptionally(failed -> List.of()).join());
  }

  private void fail(Throwable cause, Request witness) {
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
