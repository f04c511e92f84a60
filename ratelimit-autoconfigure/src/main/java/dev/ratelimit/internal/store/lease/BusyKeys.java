package dev.ratelimit.internal.store.lease;

import dev.ratelimit.store.Charge;
import java.util.Arrays;

/**
 * Tells the keys that repeat from those that do not, in a table of fixed size and with no object
 * for a key. A slot holds a mark of one key in one span of time, and how often that was seen.
 *
 * <p>Threads may overwrite each other, and keys may collide. Either only starts a lease a little
 * late or in vain.
 */
final class BusyKeys {

  /** A block costs two operations, to take it and to return the rest, so it must save more. */
  static final int REQUESTS_IN_A_LIFE = 3;

  private static final int SLOT_BITS = 16;
  private static final int COUNT_MASK = 7;

  private final int[] slots = new int[1 << SLOT_BITS];

  /** Counts a request, and says whether its key is now busy. */
  boolean note(Charge charge, long now) {
    long key = ((long) charge.keyspace().id().hashCode() << 32) + charge.key().hashCode();
    long span = now / LeaseTerms.lifeMillis(charge);
    long hash = (key * 0x9E3779B97F4A7C15L + span) * 0xBF58476D1CE4E5B9L;
    int slot = (int) (hash >>> (Long.SIZE - SLOT_BITS));
    int mark = (int) (hash >>> SLOT_BITS) & ~COUNT_MASK;
    int found = slots[slot];
    int count = (found & ~COUNT_MASK) == mark ? (found & COUNT_MASK) + 1 : 1;
    slots[slot] = mark | Math.min(count, REQUESTS_IN_A_LIFE);
    return count >= REQUESTS_IN_A_LIFE;
  }

  void clear() {
    Arrays.fill(slots, 0);
  }
}
