package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.store.Charge;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * This instance's callers that wait for a key's permits, in the order of their arrival. Only the
 * first of a line asks the store, so a crowd costs it no more than one caller.
 */
final class WaitingLines {

  private record LineId(String keyspace, String key) {
    LineId(Claim claim) {
      this(claim.rule().keyspace().id(), claim.key().stored());
    }
  }

  /** Guarded by the lock of {@link WaitingLines}. */
  private static final class Line {
    final Set<Place> places = new LinkedHashSet<>();
    long permits;
    long progressAtNanos = System.nanoTime();
    Answer lastRefusal;

    /** What the first in line sleeps on. Null while it is asking the store. */
    @Nullable CompletableFuture<?> refund;

    Line(Answer refusal) {
      lastRefusal = refusal;
    }

    Place first() {
      return places.iterator().next();
    }
  }

  private static final long UNKNOWN_WAIT_MILLIS = 1000;

  private final Map<LineId, Line> lines = new ConcurrentHashMap<>();

  /** A place at the end of the key's line, if others are waiting. */
  @Nullable Place joinIfFormed(Claim claim) {
    if (lines.isEmpty()) {
      return null;
    }
    synchronized (this) {
      Line line = lines.get(new LineId(claim));
      return line == null ? null : new Place(claim, line);
    }
  }

  /** A place for a claim that was refused. */
  synchronized Place join(Claim claim, Answer refusal) {
    return new Place(claim, lines.computeIfAbsent(new LineId(claim), id -> new Line(refusal)));
  }

  /** Tells the first in line that the key's usage has changed on this instance. */
  void wake(Claim claim) {
    Line line = lines.isEmpty() ? null : lines.get(new LineId(claim));
    CompletableFuture<?> refund;
    if (line != null) {
      synchronized (this) {
        refund = line.refund;
      }
      if (refund != null) {
        refund.complete(null);
      }
    }
  }

  private static long recoveredAt(Answer refusal) {
    return refusal.decided().decidedAt() + refusal.decided().resetMillis();
  }

  /** One caller's place in a line. */
  final class Place {
    final Claim claim;

    /** Completes when this becomes the first. */
    final CompletableFuture<?> turn = new CompletableFuture<>();

    private final Line line;

    private Place(Claim claim, Line line) {
      this.claim = claim;
      this.line = line;
      line.places.add(this);
      line.permits += claim.cost();
    }

    boolean isFirst() {
      synchronized (WaitingLines.this) {
        return line.first() == this;
      }
    }

    /** For the first in line, just refused: completes if this instance gives permits back. */
    CompletableFuture<?> nextRefund(Answer refusal) {
      synchronized (WaitingLines.this) {
        // A later recovery means that another instance has admitted somebody.
        if (recoveredAt(refusal) != recoveredAt(line.lastRefusal)) {
          line.progressAtNanos = System.nanoTime();
        }
        line.lastRefusal = refusal;
        line.refund = new CompletableFuture<>();
        return line.refund;
      }
    }

    long millisSinceProgress() {
      synchronized (WaitingLines.this) {
        return (System.nanoTime() - line.progressAtNanos) / 1_000_000;
      }
    }

    boolean awaitsRunningCalls() {
      return lastRefusal().awaitsRunningCalls();
    }

    private Answer lastRefusal() {
      synchronized (WaitingLines.this) {
        return line.lastRefusal;
      }
    }

    /**
     * The least time in which the whole line, up to this place, can be served. The line may want
     * more than one burst. The store is then asked about the remainder, and each whole burst adds
     * its time to refill.
     */
    CompletableFuture<Long> leastWaitMillis() {
      long permits;
      synchronized (WaitingLines.this) {
        // The first may have been admitted this moment, and must not count twice.
        boolean firstIsAsking = line.refund == null || line.refund.isDone();
        permits =
            line.permits - (firstIsAsking && line.first() != this ? line.first().claim.cost() : 0);
      }
      Charge charge = claim.charge();
      if (charge == null
          || charge.neverFits()
          || permits == 0
          || lastRefusal().awaitsRunningCalls()) {
        return CompletableFuture.completedFuture(0L);
      }
      Quota quota = charge.quota();
      long refills = (permits - 1) / quota.burst();
      double refillMillis = (double) quota.burst() / quota.limit() * quota.windowMillis();
      return StoreCalls.check(
              claim.rule().store(), charge.withCost(permits - refills * quota.burst()).asCheck())
          .handle(
              (answers, failure) -> {
                if (failure != null) {
                  return 0L;
                }
                Decision part = answers.get(0);
                if (!part.allowed()) {
                  return part.waitMillis() + (long) (refills * refillMillis);
                }
                return refills == 0
                    ? 0L
                    : part.resetMillis() + (long) ((refills - 1) * refillMillis);
              });
    }

    /** The answer for a caller that leaves without having been first. */
    Answer refusal(long leastWaitMillis) {
      var answer = new Answer(claim);
      Answer last = lastRefusal();
      answer.decide(last.decided());
      if (!last.decided().storeFailed()) {
        long known = last.awaitsRunningCalls() ? UNKNOWN_WAIT_MILLIS : last.decided().waitMillis();
        answer.refuseFor(leastWaitMillis > 0 ? leastWaitMillis : known);
      }
      return answer;
    }

    void leave(boolean admitted) {
      Place next = null;
      synchronized (WaitingLines.this) {
        boolean wasFirst = line.first() == this;
        line.places.remove(this);
        line.permits -= claim.cost();
        if (admitted) {
          line.progressAtNanos = System.nanoTime();
        }
        if (line.places.isEmpty()) {
          lines.remove(new LineId(claim));
        } else if (wasFirst) {
          line.refund = null;
          next = line.first();
        }
      }
      if (next != null) {
        next.turn.complete(null);
      }
    }
  }
}
