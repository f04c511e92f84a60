package dev.ratelimit.internal.store.memory;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that all keys of a memory store may take, by estimate. */
final class Budget {

  /** The map entry, a key of up to 64 characters and a small state. */
  static final long KEY_BYTES = 200;

  private final AtomicLong used = new AtomicLong();
  private final long maxBytes;

  Budget(long maxKeys) {
    maxBytes = Math.max(1, Math.min(maxKeys, Long.MAX_VALUE / 4 / KEY_BYTES)) * KEY_BYTES;
  }

  /** Adds or frees bytes, and says how many of those added are beyond the budget. */
  long spend(long bytes) {
    return Math.max(0, Math.min(bytes, used.addAndGet(bytes) - maxBytes));
  }

  boolean isExceeded() {
    return used.get() > maxBytes;
  }

  double usedShare() {
    return (double) used.get() / maxBytes;
  }

  /**
   * Whether a rule of this size may grow beyond the budget. It may while it is small beside what is
   * left of twice the budget, so the total stays below that and the next rule still finds room.
   */
  boolean lendsTo(long ruleBytes) {
    return 2 * ruleBytes <= 2 * maxBytes - used.get();
  }

  /** What a large state counts for. One long log must not push out everything else. */
  long counted(long extraBytes) {
    return Math.min(extraBytes, maxBytes / 4);
  }
}
