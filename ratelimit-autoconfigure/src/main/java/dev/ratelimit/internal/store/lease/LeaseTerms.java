package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;

/**
 * How one key's blocks are asked for, and how long they may be spent.
 *
 * @param charge any charge on the key
 * @param size the rule's {@code lease}
 */
record LeaseTerms(Charge charge, LeaseSize size) {

  private static final long MAX_LIFE_MILLIS = 1000;

  /**
   * A block's life: how long its permits may be spent. The sliding window counts them from the end
   * of that time, and so frees them late; there it is shorter.
   */
  static long lifeMillis(Charge charge) {
    int lives = charge.keyspace().algorithm() == BuiltInAlgorithm.SLIDING_WINDOW ? 50 : 10;
    return Math.max(2, Math.min(MAX_LIFE_MILLIS, charge.quota().windowMillis() / lives));
  }

  /** Half a life near the limit, where a permit that is freed late means a refusal. */
  long blockLifeMillis(long remaining) {
    long life = lifeMillis(charge);
    return remaining < charge.quota().burst() / 10 ? Math.max(2, life / 2) : life;
  }

  /** The permits that no block may take, so that they go to requests one by one. */
  long reserve() {
    return size.isAuto() ? (charge.quota().burst() + 1) / 2 : 0;
  }

  /** The largest block to ask for while the store has so much left. */
  long largestBlock(long remaining) {
    return Math.min(size.maxBlock(), (remaining - reserve()) / 4);
  }

  /**
   * The charge for a block. Its quota is less the {@link #reserve}, so the store itself refuses a
   * block that would eat into that, however many instances ask.
   */
  Charge block(long permits, long lifeMillis) {
    Quota whole = charge.quota();
    long burst = whole.burst() - reserve();
    long limit = charge.keyspace().algorithm().hasBurst() ? whole.limit() : burst;
    var quota = new Quota(limit, whole.windowMillis(), burst, 0, lifeMillis);
    return new Charge(charge.keyspace(), charge.key(), quota, permits, Charge.Kind.TAKE);
  }

  /**
   * How long a block may be spent, from when it was asked for: its life, or until its window ends.
   */
  long usableMillis(Charge block, Decision grant) {
    // Less a millisecond, because the two clocks do not tick together.
    return Math.min(block.quota().leaseMillis(), untilNextPeriod(grant.decidedAt()) - 1);
  }

  private long untilNextPeriod(long time) {
    Algorithm algorithm = charge.keyspace().algorithm();
    if (algorithm instanceof CalendarWindow calendar) {
      return calendar.endOfPeriodAt(time) - time;
    }
    long window = charge.quota().windowMillis();
    return algorithm == BuiltInAlgorithm.FIXED_WINDOW
            || algorithm == BuiltInAlgorithm.SLIDING_WINDOW_COUNTER
        ? window - time % window
        : Long.MAX_VALUE;
  }
}
