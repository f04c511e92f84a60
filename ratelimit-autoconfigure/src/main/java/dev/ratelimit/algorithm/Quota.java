package dev.ratelimit.algorithm;

import org.springframework.util.Assert;

/**
 * The numbers that an algorithm works with.
 *
 * @param limit permits per window, from 0 to the algorithm's {@link Algorithm#maxLimit}
 * @param windowMillis 1 to {@link #MAX_WINDOW_MILLIS}
 * @param burst the most permits that fit at once; the limit, unless the algorithm has a burst
 * @param maxWaitMillis the longest that a paced request may be held
 * @param leaseMillis for permits that are taken ahead of need, how much later they may be spent;
 *     otherwise 0
 */
public record Quota(
    long limit, long windowMillis, long burst, long maxWaitMillis, long leaseMillis) {

  /** The largest limit or burst, but for a calendar quota. */
  public static final long MAX_PERMITS = 1_000_000_000;

  /** The largest limit of a {@link CalendarWindow}. */
  public static final long MAX_CALENDAR_PERMITS = 1_000_000_000_000_000L;

  /** The longest window: 366 days. */
  public static final long MAX_WINDOW_MILLIS = 366 * 86_400_000L;

  /** Checks the ranges within which Java and Lua are both exact. */
  public Quota {
    Assert.isTrue(limit >= 0 && limit <= MAX_CALENDAR_PERMITS, "the limit is out of range");
    Assert.isTrue(
        windowMillis >= 1 && windowMillis <= MAX_WINDOW_MILLIS, "the window is out of range");
    if (limit == 0) {
      burst = 0;
    } else {
      Assert.isTrue(burst >= 1 && burst <= MAX_CALENDAR_PERMITS, "the burst is out of range");
      Assert.isTrue(
          (double) burst / limit * windowMillis <= 100.0 * MAX_WINDOW_MILLIS,
          "the burst would take over 100 years to refill");
    }
  }

  /** A quota for permits that are spent when they are taken. */
  public Quota(long limit, long windowMillis, long burst, long maxWaitMillis) {
    this(limit, windowMillis, burst, maxWaitMillis, 0);
  }

  /** A quota whose burst is its limit, with no room for pacing. */
  public static Quota of(long limit, long windowMillis) {
    return new Quota(limit, windowMillis, limit, 0);
  }
}
