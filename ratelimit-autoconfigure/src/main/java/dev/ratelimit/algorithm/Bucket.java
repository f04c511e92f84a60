package dev.ratelimit.algorithm;

/**
 * Both buckets: a debt that each request adds to and that drains at limit/window. At {@code time}
 * it was {@code used - credit / window} permits, so no fraction of a refill is ever lost.
 *
 * <p>The debt drains no slower than the limit under which it was last written. A lowered limit can
 * therefore not stretch it beyond the expiry that the store has set.
 */
sealed class Bucket extends Usage {

  long time;
  long credit;
  int used;
  private int writtenLimit;

  private long rate(Quota quota) {
    return Math.max(writtenLimit, quota.limit());
  }

  /** The whole permits, up to {@code most}, that drain in the given time after a head start. */
  final long drained(Quota quota, long millis, long headStart, long most) {
    if (millis <= 0) {
      return 0;
    }
    long window = quota.windowMillis();
    long rate = rate(quota);
    if (millis < 1L << 32) {
      return Math.min(most, (rate * millis + headStart) / window);
    }
    long inLastWindow = Exact.mulDivUp(rate, millis % window, window - 1 - headStart, window);
    return Math.min(most, Math.min(most, millis / window) * rate + inLastWindow);
  }

  private void drain(Quota quota, long millis) {
    if (millis > 0) {
      long whole = drained(quota, millis, credit, used);
      used -= (int) whole;
      // The products may wrap, but their difference is the true remainder.
      credit = used == 0 ? 0 : rate(quota) * millis + credit - whole * quota.windowMillis();
    }
  }

  private void moveTo(Quota quota, long now) {
    drain(quota, now - time);
    time = Math.max(time, now);
  }

  /** When the debt is down to {@code level} permits; 0 if it was when last written. */
  final long timeAt(Quota quota, long level) {
    return used <= level
        ? 0
        : time + Exact.mulDivUp(used - level, quota.windowMillis(), credit, rate(quota));
  }

  @Override
  public long available(Quota quota, long now) {
    return Math.max(0, quota.burst() - used + drained(quota, now - time, credit, used));
  }

  @Override
  public long millisUntil(Quota quota, long now, long permits) {
    return Math.max(0, timeAt(quota, quota.burst() - permits) - now);
  }

  /** The receipt is the time at which the debt, this charge included, will have drained. */
  @Override
  public final long take(Quota quota, long now, long permits) {
    moveTo(quota, now);
    used += (int) permits;
    writtenLimit = (int) quota.limit();
    return timeAt(quota, 0);
  }

  /** Returns no more than is still owed of the charge: the rest has come back as refill. */
  @Override
  public void giveBack(Quota quota, long now, long permits, long receipt) {
    moveTo(quota, now);
    if (drained(quota, receipt - time, 0, permits) < permits) {
      drain(quota, receipt - time);
    } else if (used > permits) {
      used -= (int) permits;
    } else {
      used = 0;
      credit = 0;
    }
  }

  /** The debt is a queue: a request is held until what came before it has drained. */
  static final class Leaky extends Bucket {

    @Override
    public long delay(Quota quota, long now) {
      return Math.max(0, timeAt(quota, 0) - now);
    }

    /** A request fits if all that is ahead of it drains within the longest wait. */
    @Override
    public long available(Quota quota, long now) {
      long room = super.available(quota, now);
      long maxWait = quota.maxWaitMillis();
      long delay = delay(quota, now);
      if (delay > maxWait) {
        return 0;
      }
      long behindFirst =
          delay == 0
              ? drained(quota, maxWait, 0, room)
              : drained(quota, now + maxWait - time, credit, used + room) - used;
      return Math.min(room, 1 + behindFirst);
    }

    @Override
    public long millisUntil(Quota quota, long now, long permits) {
      return Math.max(
          super.millisUntil(quota, now, permits), delay(quota, now) - quota.maxWaitMillis());
    }

    /** Only the last slot comes back: the requests behind an earlier one have their times. */
    @Override
    public void giveBack(Quota quota, long now, long permits, long receipt) {
      if (receipt == timeAt(quota, 0)) {
        super.giveBack(quota, now, permits, receipt);
      }
    }
  }
}
