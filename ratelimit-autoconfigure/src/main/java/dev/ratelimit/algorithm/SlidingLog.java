package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * When permits were taken: each is back exactly one window later. To bound the state, a log that
 * has grown long lets the requests of one slice of the window share an entry, which carries the
 * latest time. A permit is then late by less than that slice, and never early.
 *
 * <p>The newest entry and a summary of the older ones are fields. So a key with one entry is a
 * single small object, and a request that adds to the newest entry reads no other memory.
 */
sealed class SlidingLog extends Window {

  /** So many exact entries, and after them one for each of as many slices, fit a ring of 2^15. */
  private static final int LONG_LOG = 16_000;

  private static final int TOO_LONG = Integer.MAX_VALUE;
  private static final int ENTRY_BYTES = 16;
  private static final int ENTRIES_OVERHEAD_BYTES = 48;

  private long newestTime;

  /** The permits in all entries. */
  private int used;

  /** An emptied newest entry stays until the next charge, to keep time from going back. */
  private boolean newestIsEmpty = true;

  private @Nullable Entries older;

  /** From the oldest entry to the newest. */
  private int spanMillis;

  private byte capacityShift;

  /** Into how many slices the window is cut. Up to this limit the log is always exact. */
  int slices() {
    return LONG_LOG;
  }

  boolean isLong() {
    return older != null && older.size() + 1 >= LONG_LOG;
  }

  /** How far ahead a charge is recorded. */
  long postdatedBy(Quota quota) {
    return 0;
  }

  private long sliceMillis(Quota quota) {
    return (quota.windowMillis() + slices() - 1) / slices();
  }

  private boolean sharesNewest(Quota quota, long time) {
    return time == newestTime
        || (quota.limit() > slices() && isLong() && time - newestTime <= time % sliceMillis(quota));
  }

  private int inNewest() {
    return older == null ? used : used - older.permitsFrom(0);
  }

  /** False if every entry is surely later than the given time. */
  private boolean mayReachBackTo(long time) {
    return spanMillis == TOO_LONG || newestTime - spanMillis <= time;
  }

  private int usedAfter(long time) {
    if (newestTime <= time) {
      return 0;
    }
    return older != null && mayReachBackTo(time)
        ? inNewest() + older.permitsFrom(older.firstAfter(time))
        : used;
  }

  @Override
  final long room(Quota quota, long now) {
    return Math.max(0, quota.limit() - usedAfter(now - quota.windowMillis()));
  }

  @Override
  final long millisUntilRoom(Quota quota, long now, long permits) {
    long room = quota.limit() - permits;
    if (used <= room) {
      return 0;
    }
    long lastToLeave =
        older == null || (room == 0 && !newestIsEmpty) || inNewest() > room
            ? newestTime
            : older.time(older.firstWithAtMost(room - inNewest()) - 1);
    return Math.max(0, lastToLeave + quota.windowMillis() - now);
  }

  /** The receipt is the time of the charge. */
  @Override
  final long add(Quota quota, long now, long permits) {
    long time = Math.max(now + postdatedBy(quota), newestTime);
    if (mayReachBackTo(now - quota.windowMillis())) {
      dropUpTo(now - quota.windowMillis());
    }
    if (!newestIsEmpty && !sharesNewest(quota, time)) {
      closeNewest();
    }
    spanMillis = older == null ? 0 : capped(spanMillis + time - newestTime);
    newestTime = time;
    newestIsEmpty = false;
    used += (int) permits;
    return time;
  }

  private void dropUpTo(long time) {
    used = usedAfter(time);
    if (older != null) {
      older.dropOldest(older.firstAfter(time));
    }
    summarize();
  }

  private void closeNewest() {
    int permits = inNewest();
    older = older != null ? older : new Entries();
    older.add(newestTime, permits);
    summarize();
  }

  @Override
  final void remove(Quota quota, long now, long permits, long receipt) {
    if (receipt + quota.windowMillis() <= Math.max(now, newestTime) || receipt > newestTime) {
      return;
    }
    if (older != null && receipt <= older.time(older.size() - 1)) {
      int entry = older.firstAfter(receipt - 1);
      if (older.time(entry) - receipt < sliceMillis(quota)) {
        used -= older.remove(entry, permits);
      }
    } else if (newestTime - receipt < sliceMillis(quota)) {
      used -= (int) Math.min(permits, inNewest());
    }
    summarize();
  }

  private void summarize() {
    if (older == null || older.size() == 0) {
      older = null;
      spanMillis = 0;
    } else {
      spanMillis = capped(newestTime - older.time(0));
      capacityShift = (byte) Integer.numberOfTrailingZeros(older.capacity());
    }
    newestIsEmpty = inNewest() == 0;
  }

  private static int capped(long millis) {
    return (int) Math.min(millis, TOO_LONG);
  }

  @Override
  public final long extraBytes() {
    return older == null ? 0 : ENTRIES_OVERHEAD_BYTES + ((long) ENTRY_BYTES << capacityShift);
  }

  /** How many entries, then for each the time since the one before and its permits. */
  @Override
  final void saveCounts(DataOutput out) throws IOException {
    int size = older == null ? 0 : older.size();
    Varints.write(out, size + 1);
    long previous = 0;
    for (int entry = 0; older != null && entry < size; entry++) {
      Varints.write(out, older.time(entry) - previous);
      Varints.write(out, older.permitsFrom(entry) - older.permitsFrom(entry + 1));
      previous = older.time(entry);
    }
    Varints.write(out, newestTime - previous);
    Varints.write(out, inNewest());
  }

  @Override
  final void loadCounts(DataInput in) throws IOException {
    for (int left = Varints.readInt(in); left > 0; left--) {
      newestTime += Varints.read(in);
      used = Math.addExact(used, Varints.readInt(in));
      if (left > 1) {
        closeNewest();
      }
    }
    summarize();
  }

  /**
   * The default sliding window: under a limit above 32, the requests of each 32nd of the window
   * share an entry.
   */
  static final class Bounded extends SlidingLog {

    @Override
    int slices() {
      return 32;
    }

    @Override
    boolean isLong() {
      return true;
    }

    /** Leased permits count from the last moment at which they may be spent. */
    @Override
    long postdatedBy(Quota quota) {
      return quota.leaseMillis();
    }
  }
}
