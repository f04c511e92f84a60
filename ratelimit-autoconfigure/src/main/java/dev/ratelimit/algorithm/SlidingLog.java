package dev.ratelimit.algorithm;

/**
 * When permits were taken: each is back exactly one window later. Entries hold a time and the
 * running total before them, so every question is a binary search. Totals may wrap; only their
 * differences are used.
 *
 * <p>Most keys have one entry, so the newest time is a field and the ring comes with the second.
 */
sealed class SlidingLog extends Usage {

  private static final long[] NO_RING = {};

  private long newestTime;
  private int total;
  private int size;
  private int head;

  /** Pairs of time and total before; the length is a power of two. */
  private long[] ring = NO_RING;

  /** The span of time whose requests may share an entry. */
  long sliceMillis(Quota quota) {
    return 1;
  }

  boolean sharesNewest(Quota quota, long newest, long time) {
    return time == newest;
  }

  private int slot(int entry) {
    return (head + 2 * entry) & (ring.length - 1);
  }

  private long time(int entry) {
    return entry == size - 1 ? newestTime : ring[slot(entry)];
  }

  /** The permits in this entry and all later ones. */
  private int usedFrom(int entry) {
    return entry == size ? 0 : ring.length == 0 ? total : total - (int) ring[slot(entry) + 1];
  }

  /** The first entry later than the given time, or the size. */
  private int firstAfter(long time) {
    if (size == 0 || time(0) > time) {
      return 0;
    }
    int low = 1;
    int high = size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (time(middle) > time) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  @Override
  public final long available(Quota quota, long now) {
    return Math.max(0, quota.limit() - usedFrom(firstAfter(now - quota.windowMillis())));
  }

  @Override
  public final long millisUntil(Quota quota, long now, long permits) {
    long room = quota.limit() - permits;
    int low = size - 1;
    // The last entry that must leave: for a full recovery, nearly always the newest.
    if (usedFrom(Math.max(0, low)) <= room) {
      int high = low - 1;
      low = -1;
      while (low < high) {
        int middle = (low + high + 1) >> 1;
        if (usedFrom(middle) > room) {
          low = middle;
        } else {
          high = middle - 1;
        }
      }
    }
    return low < 0 ? 0 : Math.max(0, time(low) + quota.windowMillis() - now);
  }

  /** The receipt is the time of the charge. */
  @Override
  public final long take(Quota quota, long now, long permits) {
    long time = Math.max(now, newestTime);
    dropOldest(firstAfter(time - quota.windowMillis()));
    if (size == 0) {
      size = 1;
    } else if (!sharesNewest(quota, newestTime, time) && usedFrom(size - 1) > 0) {
      append();
    }
    newestTime = time;
    total += (int) permits;
    return time;
  }

  @Override
  public final void giveBack(Quota quota, long now, long permits, long receipt) {
    int entry = firstAfter(receipt - 1);
    if (receipt + quota.windowMillis() <= Math.max(now, newestTime)
        || entry == size
        || time(entry) - receipt >= sliceMillis(quota)) {
      return;
    }
    int held = usedFrom(entry) - usedFrom(entry + 1);
    int returned = (int) Math.min(permits, held);
    total -= returned;
    // An emptied newest entry stays until the next charge, to keep time from going back.
    int gap = returned == held && entry < size - 1 ? 1 : 0;
    for (int later = entry + 1; later < size; later++) {
      ring[slot(later - gap)] = ring[slot(later)];
      ring[slot(later - gap) + 1] = ring[slot(later) + 1] - returned;
    }
    size -= gap;
  }

  @Override
  public final long extraBytes() {
    return 8L * ring.length;
  }

  private void dropOldest(int entries) {
    if (entries == size) {
      ring = NO_RING;
      head = 0;
      size = 0;
      total = 0;
    } else if (entries > 0) {
      head = slot(entries);
      size -= entries;
      if (8 * size < ring.length) {
        resize(4 * Integer.highestOneBit(2 * size));
      }
    }
  }

  private void append() {
    if (ring.length == 0) {
      ring = new long[4];
    } else if (2 * size == ring.length) {
      resize(2 * ring.length);
    }
    ring[slot(size - 1)] = newestTime;
    ring[slot(size) + 1] = total;
    size++;
  }

  private void resize(int length) {
    long[] resized = new long[length];
    for (int i = 0; i < 2 * size; i++) {
      resized[i] = ring[(head + i) & (ring.length - 1)];
    }
    ring = resized;
    head = 0;
  }

  /**
   * Above a limit of 32, requests in one 32nd of the window share an entry that carries the latest
   * time. A permit is then late by less than that slice, and never early.
   */
  static final class Bounded extends SlidingLog {

    private static final int SLICES = 32;

    @Override
    long sliceMillis(Quota quota) {
      return (quota.windowMillis() + SLICES - 1) / SLICES;
    }

    @Override
    boolean sharesNewest(Quota quota, long newest, long time) {
      return time == newest
          || (quota.limit() > SLICES && time - newest <= time % sliceMillis(quota));
    }
  }
}
