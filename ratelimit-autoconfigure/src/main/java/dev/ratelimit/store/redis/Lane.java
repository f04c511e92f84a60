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
  private final AtomicInteger callCount = new AtomicInteger();
  private final AtomicBoolean sending = new AtomicBoolean();
  private final AtomicReference<@Nullable StoreFailure> failure = new AtomicReference<>();
  private final Batching batching = new Batching();
  private final Deadlines deadlines;

  /** Tells {@code onFailure}, once, the cause and a request that met it. */
  Lane(Link link, Exchange exchange, boolean cluster, BiConsumer<Throwable, Request> onFailure) {
    this.link = link;
    this.exchange = exchange;
    this.cluster = cluster;
    this.onFailure = onFailure;
    deadlines = new Deadlines(link::heartbeat);
  }

  void submit(Request request) {
    StoreFailure failed = failure.get();
    if (failed != null || waitingCount.get() >= MAX_WAITING) {
      request.completeExceptionally(failed != null ? failed : StoreFailure.overload());
      return;
    }
    deadlines.start(request);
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
    return !waiting.isEmpty() && (inFlight == 0 || (mayOverlap && batching.mayOverlap(inFlight)));
  }

  private void sendWaiting() {
    List<Request> batch = new ArrayList<>();
    int taken = 0;
    int most = cluster ? Call.MAX_CHARGES : batching.sizeFor(waitingCount.get());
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
      byClient.values().forEach(this::call);
    } else if (!batch.isEmpty()) {
      call(batch);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void call(List<Request> batch) {
    callCount.incrementAndGet();
    calls.add(batch);
    long start = batching.sent();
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

  /** Redis has replied, so the next call may go before these callers are woken. */
  private void landed(List<Request> batch, long sentAt) {
    batching.replied(batch.size(), sentAt);
    deadlines.redisReplied();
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
    if (batching.isFar() && mayCall(true)) {
      link.elsewhere(() -> pump(true));
    }
  }

  /** Ends the wait of every request whose time is up. */
  void tick() {
    if (!deadlines.tick(sending.get() || exchange.isAnswering(), callCount.get() > 0)) {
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
