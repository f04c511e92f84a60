package dev.ratelimit.internal.store.guard;

import dev.ratelimit.internal.store.StoreFailure;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The requests for one connection to a store, until that connection fails. The public methods are
 * for its {@link Sender}, which takes batches from here and says what became of them.
 *
 * <p>A lane has no thread, and no timer for each request: a watchdog looks it over at every tick.
 * After a failure it hands out nothing more, but late answers are still heard.
 */
public final class Lane {

  static final int MAX_WAITING = 16_384;

  /** A store that answers others has lost a request of this age. */
  private static final int LOST_AFTER_TIMEOUTS = 40;

  private final Shard shard;
  private final GuardedStore.Parts parts;
  private final Deadlines deadlines;
  private final Sender sender;

  /** Its monitor is held while requests leave it, when they are in no queue. */
  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();

  private final AtomicInteger waitingCount = new AtomicInteger();
  private final Queue<Request> toSendAgain = new ConcurrentLinkedQueue<>();
  private final Queue<List<Request>> batches = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile @Nullable StoreFailure failure;

  Lane(Shard shard, GuardedStore.Parts parts, boolean afterFailure) {
    this.shard = shard;
    this.parts = parts;
    deadlines = new Deadlines(parts.store().timeout());
    sender = parts.store().connect(this, afterFailure);
  }

  void submit(Request request) {
    StoreFailure failed = failure;
    if (failed != null || waitingCount.get() >= MAX_WAITING) {
      turnAway(request, failed != null ? failed : StoreFailure.overload());
    } else {
      deadlines.start(request);
      sender.send(request);
    }
  }

  /** Puts the request in line. */
  public void enqueue(Request request) {
    waitingCount.incrementAndGet();
    waiting.add(request);
    if (failure != null) {
      release();
    }
  }

  /** How many requests are in line. */
  public int waiting() {
    return waitingCount.get();
  }

  /** Whether {@link #take} would find any request, be it one whose caller has gone. */
  public boolean hasWaiting() {
    return failure == null && !waiting.isEmpty();
  }

  /**
   * The next requests, up to the one that brings their charges to the given number. It leaves out
   * those whose callers have gone, so it may be empty. The list must not be changed.
   */
  public List<Request> take(int charges) {
    List<Request> batch = new ArrayList<>();
    synchronized (waiting) {
      long now = parts.clock().millis();
      int most = failure == null ? waitingCount.get() : 0;
      int taken = 0;
      for (int room = charges; room > 0 && taken < most; taken++) {
        Request request = waiting.poll();
        if (request == null) {
          break;
        }
        if (!request.isDone() || request.isOwed()) {
          request.sentAtMillis = now;
          request.withStore = true;
          batch.add(request);
          room -= request.charges.size();
        }
      }
      waitingCount.addAndGet(-taken);
      batches.add(batch);
    }
    return batch;
  }

  /** Keeps the deadline of a request that was sent without standing in line, from now on. */
  void watch(Request request) {
    deadlines.start(request);
    batches.add(List.of(request));
    if (failure != null) {
      release();
    }
  }

  /** The store has replied to one call. Say so before answering its requests. */
  public void replied(long tookNanos) {
    deadlines.storeReplied();
    parts.latencyNanos().accept(tookNanos);
  }

  /** The store certainly did not run these, but may well next time. */
  public void sendAgain(List<Request> requests) {
    for (Request request : requests) {
      request.withStore = false;
      toSendAgain.add(request);
    }
    if (failure != null) {
      release();
    }
  }

  /** The store is down, and certainly did not run these. Refunds among them are kept for later. */
  public void failedBeforeRunning(List<Request> requests, Throwable cause) {
    markFailed(cause, requests.get(0));
    sendAgain(requests);
  }

  /** The store is down, and may have run these. None is sent again. */
  public void failed(List<Request> requests, Throwable cause) {
    StoreFailure failed = markFailed(cause, requests.get(0));
    for (Request request : requests) {
      request.giveUp(failed);
      request.withStore = false;
    }
    release();
  }

  /** Ends the wait of every request whose time is up. */
  void tick() {
    batches.removeIf(this::isOver);
    if (failure != null || !deadlines.tick(sender, !batches.isEmpty())) {
      return;
    }
    for (int left = toSendAgain.size(); left > 0; left--) {
      Request request = toSendAgain.poll();
      if (request != null) {
        sender.send(request);
      }
    }
    boolean silent = deadlines.isStoreSilent();
    forEachAwaited(
        request -> {
          if (!deadlines.hasWaited(request, 1)) {
            return;
          }
          if (silent) {
            markFailed(new TimeoutException("The store did not answer in time"), request);
            release();
          } else {
            request.giveUp(StoreFailure.overload());
          }
        });
    sender.sendWhatIsDue();
  }

  private boolean isOver(List<Request> batch) {
    for (Request request : batch) {
      if (request.withStore
          && !(request.isDone() && deadlines.hasWaited(request, LOST_AFTER_TIMEOUTS))) {
        return false;
      }
    }
    return true;
  }

  /** The requests whose callers still wait. */
  List<Request> awaited() {
    List<Request> awaited = new ArrayList<>();
    synchronized (waiting) {
      forEachAwaited(awaited::add);
    }
    return awaited;
  }

  @Nullable StoreFailure failure() {
    return failure;
  }

  /** Whether the store has yet to say what became of a request, as of the last tick. */
  boolean awaitsAnswers() {
    return !batches.isEmpty();
  }

  /** One thread at a time, so that no waiting caller learns of an outage before it is reported. */
  private synchronized StoreFailure markFailed(Throwable cause, Request witness) {
    StoreFailure failed = failure;
    if (failed == null) {
      failed = StoreFailure.outage(cause);
      failure = failed;
      shard.laneFailed(this, cause, witness.charges.get(0));
    }
    return failed;
  }

  /** Fails all present and later requests, and closes the connection. */
  void close() {
    if (closed.compareAndSet(false, true)) {
      synchronized (this) {
        if (failure == null) {
          failure = StoreFailure.outage(new IllegalStateException("The connection was given up"));
        }
      }
      release();
      sender.close();
    }
  }

  /** Ends every wait on a lane that has failed. */
  private void release() {
    StoreFailure failed = Objects.requireNonNull(failure);
    List<Request> unsent = new ArrayList<>();
    synchronized (waiting) {
      for (Queue<Request> queue : List.of(toSendAgain, waiting)) {
        for (Request request = queue.poll(); request != null; request = queue.poll()) {
          unsent.add(request);
        }
      }
    }
    unsent.forEach(request -> turnAway(request, failed));
    batches.forEach(batch -> batch.forEach(request -> request.giveUp(failed)));
  }

  private void turnAway(Request unsent, StoreFailure reason) {
    if (unsent.isOwed()) {
      shard.owe(unsent);
    }
    unsent.giveUp(reason);
  }

  private void forEachAwaited(Consumer<Request> action) {
    Consumer<Request> unlessDone =
        request -> {
          if (!request.isDone()) {
            action.accept(request);
          }
        };
    waiting.forEach(unlessDone);
    toSendAgain.forEach(unlessDone);
    batches.forEach(batch -> batch.forEach(unlessDone));
  }
}
