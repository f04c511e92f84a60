package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * Both buckets: a debt that each request adds to and that drains at limit/window. At {@code time}
 * it was {@code used - credit / window} permits, so no fraction of a refill is ever lost.
 *
 * <p>The debt drains no slower than the limit under which it was last written. A lowered limit can
 * therefore not stretch it beyond the expiry that the store has set.
 */
sealed class Bucket extends SavableUsage {

  long time;
  long credit;
  int used;
  private int writtenLimit;

  final long rate(Quota quota) {
    return Math.max(writtenLimit, quota.limit());
  }

  /** The whole permits, up to {@code most}, that drain in the given time after a head start. */
  static long drained(long rate, long window, long millis, long headStart, long most) {
    if (millis <= 0) {
      return 0;
    }
    if (millis < 1L << 32) {
      return Math.min(most, (rate * millis + headStart) / window);
    }
    long inLastWindow = Exact.mulDivUp(rate, millis % window, window - 1 - headStart, window);
    return Math.min(most, Math.min(most, millis / window) * rate + inLastWindow);
  }

  /** The whole permits of the debt that drain in the given time. */
  final long paid(Quota quota, long millis) {
    return drained(rate(quota), quota.windowMillis(), millis, credit, used);
  }

  /** The credit once the given time has {@link #paid} that much. */
  final long creditAfter(Quota quota, long millis, long paid) {
    // The products may wrap, but their difference is the true remainder.
    return paid == used ? 0 : rate(quota) * millis + credit - paid * quota.windowMillis();
  }

  private void drain(Quota quota, long millis) {
    if (millis > 0) {
      long paid = paid(quota, millis);
      credit = creditAfter(quota, millis, paid);
      used -= (int) paid;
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
    return Math.max(0, quota.burst() - used + paid(quota, now - time));
  }

  @Override
  public long millisUntil(Quota quota, long now, long permits) {
    return Math.max(0, timeAt(quota, quota.burst() - permits) - now);
  }

  /** The receipt is the time at which the debt, this charge included, will have drained. */
  @Override
  public final long take(Quota quota, long now, long permits) {
    moveTo(quota, now);
    return owe(quota, used + permits);
  }

  @Override
  public final long force(Quota quota, long now, long permits) {
    moveTo(quota, now);
    return owe(quota, Math.min(used + permits, Math.max(quota.burst(), Debt.ceiling(quota))));
  }

  private long owe(Quota quota, long permits) {
    used = (int) permits;
    writtenLimit = (int) quota.limit();
    return timeAt(quota, 0);
  }

  /**
   * Returns no more than its receipt says is still owed of the charge: the rest has come back as
   * refill. A receipt knows nothing of other refunds, which may have drained the charge sooner.
   */
  @Override
  public final void giveBack(Quota quota, long now, long permits, long receipt) {
    // The store sets the expiry anew, by this quota.
    writtenLimit = (int) rate(quota);
    if (!takesBack(quota, receipt)) {
      return;
    }
    moveTo(quota, now);
    if (drained(writtenLimit, quota.windowMillis(), receipt - time, 0, permits) < permits) {
      drain(quota, receipt - time);
    } else if (used > permits) {
      used -= (int) permits;
    } else {
      used = 0;
      credit = 0;
    }
  }

  boolean takesBack(Quota quota, long receipt) {
    return true;
  }

  @Override
  public void save(DataOutput out) throws IOException {
    Varints.write(out, time);
    Varints.write(out, writtenLimit);
    Varints.write(out, used);
    Varints.write(out, credit);
  }

  @Override
  public void load(DataInput in) throws IOException {
    time = Varints.read(in);
    writtenLimit = Varints.readInt(in);
    used = Varints.readInt(in);
    credit = Varints.read(in);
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
      if (delay(quota, now) > quota.maxWaitMillis()) {
        return 0;
      }
      long elapsed = Math.max(0, now - time);
      long paid = paid(quota, elapsed);
      long ahead = used - paid;
      long room = Math.max(0, quota.burst() - ahead);
      // The first of these requests writes the present limit, so the others wait by that.
      long span = now + quota.maxWaitMillis() - (time + elapsed);
      long headStart = creditAfter(quota, elapsed, paid);
      long gone = drained(quota.limit(), quota.windowMillis(), span, headStart, ahead + room);
      return Math.min(room, 1 + Math.max(0, gone - ahead));
    }

    @Override
    public long millisUntil(Quota quota, long now, long permits) {
      return Math.max(
          super.millisUntil(quota, now, permits), delay(quota, now) - quota.maxWaitMillis());
    }

    /** Only the last slot comes back: the requests behind an earlier one have their times. */
    @Override
    boolean takesBack(Quota quota, long receipt) {
      return receipt == timeAt(quota, 0);
    }
  }
}
