package dev.ratelimit.internal.store.guard;

import dev.ratelimit.store.Charge;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The refunds, resets and forced charges that this instance makes, which outdate refusals. Keys
 * share a fixed number of cells, so a key may seem to change when another does.
 */
final class UsageChanges {

  private static final int CELLS = 1 << 14;

  private final AtomicIntegerArray underWay = new AtomicIntegerArray(CELLS);
  private final AtomicLong ended = new AtomicLong();

  /** The value of {@link #ended} at each cell's last change. */
  private final AtomicLongArray lastEnded = new AtomicLongArray(CELLS);

  private static int cellOf(Charge charge) {
    int hash = 31 * charge.key().hashCode() + charge.keyspace().id().hashCode();
    return (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(CELLS - 1);
  }

  void begin(Charge charge) {
    underWay.incrementAndGet(cellOf(charge));
  }

  /** Ends a change, which counts as under way until {@code forget} has run. */
  void end(Charge charge, Runnable forget) {
    lastEnded.accumulateAndGet(cellOf(charge), ended.incrementAndGet(), Math::max);
    forget.run();
    underWay.decrementAndGet(cellOf(charge));
  }

  boolean isUnderWay(Charge charge) {
    return underWay.get(cellOf(charge)) > 0;
  }

  /** The present moment, for {@link #hasEndedSince}. */
  long mark() {
    return ended.get();
  }

  boolean hasEndedSince(long mark, Charge charge) {
    return lastEnded.get(cellOf(charge)) > mark;
  }
}
