package dev.ratelimit.internal.store.guard;

import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * One part of a store, which is up or down by itself. After a failure requests skip it, while
 * probes try a new connection four times a second; that also finds a new primary after a failover.
 *
 * <p>Refunds and forced charges that it certainly did not run are kept, and go first on recovery.
 * The failed connection stays open a while, since only its late answers tell what the store ran.
 */
final class Shard {

  static final int MAX_OWED = 16_384;

  private static final long PROBE_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long PROBE_TIMEOUT_SECONDS = 5;

  /** How long after recovery a failed connection may still answer. */
  private static final long LATE_ANSWER_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final int MAX_FAILED_LANES = 4;

  private record Outage(Charge probe, long triedAtNanos) {}

  private record Trial(Lane lane, CompletableFuture<?> passed) {}

  private final ThrottledLog log = new ThrottledLog(Shard.class);
  private final String id;
  private final GuardedStore guard;
  private final GuardedStore.Parts parts;
  private final Queue<Request> owed = new LinkedBlockingQueue<>(MAX_OWED);
  private final Queue<Lane> failedLanes = new ConcurrentLinkedQueue<>();

  /** Null until a request needs it. */
  private volatile @Nullable Lane lane;

  private volatile @Nullable Outage outage;
  private volatile @Nullable Trial trial;
  private volatile boolean closed;

  /** Only the watchdog uses this. */
  private long recoveredAtNanos;

  Shard(String id, GuardedStore guard, GuardedStore.Parts parts) {
    this.id = id;
    this.guard = guard;
    this.parts = parts;
  }

  void submit(Request request) {
    Lane open = lane;
    (open != null ? open : openLane()).submit(request);
  }

  private synchronized Lane openLane() {
    Lane open = lane;
    if (open == null) {
      open = new Lane(this, parts, false);
      lane = open;
    }
    return open;
  }

  boolean isUp() {
    return outage == null;
  }

  synchronized void laneFailed(Lane failed, Throwable cause, Charge witness) {
    if (failed == lane) {
      outage = new Outage(parts.store().probeFor(witness), System.nanoTime());
      failedLanes.add(failed);
      parts.health().failed(this, cause);
    }
  }

  /** Keeps a request that the store has not run, to be sent once it can be. */
  void owe(Request request) {
    if (!owed.offer(request)) {
      log.warn("Over " + MAX_OWED + " refunds and actual costs wait for the store; more are lost");
    }
  }

  void tick() {
    Lane current = lane;
    Outage down = outage;
    Trial running = trial;
    if (down == null) {
      if (current != null) {
        current.tick();
      }
      if (outage == null && (current == null || current.waiting() < Lane.MAX_WAITING / 2)) {
        sendOwed(this::resubmit);
      }
    } else if (running == null) {
      if (System.nanoTime() - down.triedAtNanos() > PROBE_GAP_NANOS) {
        startTrial(down.probe());
      }
    } else if (running.passed().isDone()) {
      endTrial(running, down.probe());
    } else {
      running.lane().tick();
    }
    closeFailedLanes();
  }

  /** Through the guard, since the key may be another shard's by now. */
  @SuppressWarnings("FutureReturnValueIgnored") // if it fails, it is owed again
  private void resubmit(Request request) {
    guard.submit(request);
  }

  private void sendOwed(Consumer<Request> destination) {
    for (int left = Math.min(owed.size(), Lane.MAX_WAITING / 2); left > 0; left--) {
      Request request = owed.poll();
      if (request != null) {
        destination.accept(guard.request(request.operation, request.charges, request.receipt));
      }
    }
  }

  /** The first probe has to connect; the second must be as quick as any request. */
  private void startTrial(Charge probe) {
    var candidate = new Lane(this, parts, true);
    CompletableFuture<?> passed =
        probe(candidate, probe, Integer.MAX_VALUE)
            .thenCompose(connected -> probe(candidate, probe, 0))
            .orTimeout(PROBE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    trial = new Trial(candidate, passed);
    if (closed) {
      candidate.close();
    }
  }

  private Request probe(Lane candidate, Charge probe, long graceTicks) {
    Request request = guard.request(Request.Operation.PROBE, List.of(probe), 0);
    request.graceTicks = graceTicks;
    candidate.submit(request);
    return request;
  }

  private void endTrial(Trial ended, Charge probe) {
    Lane candidate = ended.lane();
    Throwable problem = ended.passed().handle((passed, failure) -> failure).join();
    if (!parts.store().shardOf(probe).equals(id)) {
      // The key that failed is another shard's now, and any request for this one starts afresh.
      candidate.close();
      recover(null);
    } else if (problem != null) {
      candidate.close();
      outage = new Outage(probe, System.nanoTime());
      parts.health().failed(this, NestedExceptionUtils.getMostSpecificCause(problem));
    } else {
      sendOwed(candidate::submit);
      if (!recover(candidate)) {
        failedLanes.add(candidate);
        outage = new Outage(probe, System.nanoTime());
      }
    }
    trial = null;
  }

  /**
   * Puts the new lane to work and reports the shard as up, or returns false if that lane has failed
   * already. The lock keeps {@link #laneFailed} from coming in between.
   */
  private synchronized boolean recover(@Nullable Lane next) {
    if (next != null && next.failure() != null) {
      return false;
    }
    lane = next;
    outage = null;
    recoveredAtNanos = System.nanoTime();
    parts.health().answered(this);
    return true;
  }

  private void closeFailedLanes() {
    for (Iterator<Lane> lanes = failedLanes.iterator(); lanes.hasNext(); ) {
      Lane failed = lanes.next();
      failed.tick();
      if (!failed.awaitsAnswers()
          || failedLanes.size() > MAX_FAILED_LANES
          || (isUp() && System.nanoTime() - recoveredAtNanos > LATE_ANSWER_NANOS)) {
        lanes.remove();
        failed.close();
      }
    }
  }

  /** The requests whose callers still wait. */
  List<Request> awaited() {
    Lane current = lane;
    return current == null ? List.of() : current.awaited();
  }

  void forgetOwed() {
    owed.clear();
  }

  void close() {
    closed = true;
    Trial running = trial;
    Lane current = lane;
    List<Lane> lanes = new ArrayList<>(failedLanes);
    if (running != null) {
      lanes.add(running.lane());
    }
    if (current != null) {
      lanes.add(current);
    }
    lanes.forEach(Lane::close);
  }
}
