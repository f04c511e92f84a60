package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * Counters for the epoch-aligned window that ends at {@code end} and the one before. A window's
 * count weighs in full while it lasts, and fades evenly to nothing over the next.
 */
final class SlidingCounter extends Window {

  private long end;
  private int current;
  private int previous;

  private static long weight(long count, long fadedAt, long window, long now) {
    long left = fadedAt - now;
    return left >= window ? count : left <= 0 ? 0 : Exact.mulDiv(count, left, window);
  }

  private long used(long window, long now) {
    return weight(previous, end, window, now) + weight(current, end + window, window, now);
  }

  @Override
  long room(Quota quota, long now) {
    return Math.max(0, quota.limit() - used(quota.windowMillis(), now));
  }

  @Override
  long millisUntilRoom(Quota quota, long now, long permits) {
    long window = quota.windowMillis();
    long room = quota.limit() - permits;
    if (used(window, now) <= room) {
      return 0;
    }
    return current <= room
        ? end - longestLeft(previous, room - current, window) - now
        : end + window - longestLeft(current, room, window) - now;
  }

  /** The most time left to fade at which a count weighs no more than {@code room}. */
  private static long longestLeft(long count, long room, long window) {
    return Exact.mulDivUp(room + 1, window, 0, count) - 1;
  }

  @Override
  long add(Quota quota, long now, long permits) {
    long window = quota.windowMillis();
    if (now >= end) {
      previous = now < end + window ? current : 0;
      current = 0;
      end = now - now % window + window;
    }
    current += (int) permits;
    return end;
  }

  @Override
  void remove(Quota quota, long now, long permits, long receipt) {
    if (receipt == end) {
      current = (int) Math.max(0, current - permits);
    } else if (receipt == end - quota.windowMillis()) {
      previous = (int) Math.max(0, previous - permits);
    }
  }

  @Override
  void saveCounts(DataOutput out) throws IOException {
    Varints.write(out, end);
    Varints.write(out, current);
    Varints.write(out, previous);
  }

  @Override
  void loadCounts(DataInput in) throws IOException {
    end = Varints.read(in);
    current = Varints.readInt(in);
    previous = Varints.readInt(in);
  }
}
