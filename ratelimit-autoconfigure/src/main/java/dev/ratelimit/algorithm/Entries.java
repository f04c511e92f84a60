package dev.ratelimit.algorithm;

import java.util.function.IntPredicate;

/**
 * The times and permits of a {@link SlidingLog}, oldest first. Each entry holds the running total
 * before it, so every question is a binary search. Totals may wrap; only their differences are
 * used.
 */
final class Entries {

  /** Pairs of time and total before; the length is a power of two. */
  private long[] ring = new long[2];

  private int head;
  private int size;
  private int total;

  int size() {
    return size;
  }

  /** How many entries fit without growing; a power of two. */
  int capacity() {
    return ring.length / 2;
  }

  private int slot(int entry) {
    return (head + 2 * entry) & (ring.length - 1);
  }

  long time(int entry) {
    return ring[slot(entry)];
  }

  /** The permits in this entry and all later ones. */
  int permitsFrom(int entry) {
    return entry == size ? 0 : total - (int) ring[slot(entry) + 1];
  }

  /** The first entry later than the given time, or the size. */
  int firstAfter(long time) {
    return firstWhere(entry -> time(entry) > time);
  }

  /** The first entry from which on there are at most that many permits, or the size. */
  int firstWithAtMost(long permits) {
    return firstWhere(entry -> permitsFrom(entry) <= permits);
  }

  private int firstWhere(IntPredicate passes) {
    int low = 0;
    int high = size;
    // Usually no more than one entry has left since the last request.
    for (int middle = 0; low < high; middle = low == 1 ? 1 : (low + high) >>> 1) {
      if (passes.test(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  void add(long time, int permits) {
    if (size == capacity()) {
      resize(2 * size);
    }
    ring[slot(size)] = time;
    ring[slot(size) + 1] = total;
    total += permits;
    size++;
  }

  void dropOldest(int entries) {
    head = slot(entries);
    size -= entries;
    if (size > 0 && 4 * size < capacity()) {
      resize(4 * Integer.highestOneBit(size));
    }
  }

  /** Takes up to that many permits out of an entry, which goes if that empties it. */
  int remove(int entry, long permits) {
    int held = permitsFrom(entry) - permitsFrom(entry + 1);
    int removed = (int) Math.min(permits, held);
    int gap = removed == held ? 1 : 0;
    for (int later = entry + 1; later < size; later++) {
      ring[slot(later - gap)] = ring[slot(later)];
      ring[slot(later - gap) + 1] = ring[slot(later) + 1] - removed;
    }
    total -= removed;
    size -= gap;
    return removed;
  }

  private void resize(int capacity) {
    long[] resized = new long[2 * capacity];
    for (int i = 0; i < 2 * size; i++) {
      resized[i] = ring[(head + i) & (ring.length - 1)];
    }
    ring = resized;
    head = 0;
  }
}
