package dev.ratelimit.store;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/**
 * One key under an algorithm's definition, with no thought for speed or space. A model says only
 * what is in use at a given time; every wait is found by searching, never by a formula.
 */
abstract class Model {

  static Model of(BuiltInAlgorithm algorithm) {
    return switch (algorithm) {
      case SLIDING_WINDOW -> new Log(true);
      case SLIDING_WINDOW_LOG -> new Log(false);
      case SLIDING_WINDOW_COUNTER -> new Windows(true);
      case FIXED_WINDOW -> new Windows(false);
      case TOKEN_BUCKET -> new Debt();
      case LEAKY_BUCKET -> new Queue();
    };
  }

  abstract long used(Quota quota, long now);

  /** Returns the receipt. */
  abstract long take(Quota quota, long now, long permits);

  abstract void refund(Quota quota, long now, long permits, long receipt);

  boolean fits(Quota quota, long now, long permits) {
    return used(quota, now) + permits <= quota.burst();
  }

  long remaining(Quota quota, long now) {
    return Math.max(0, quota.burst() - used(quota, now));
  }

  long delay(Quota quota, long now) {
    return 0;
  }

  final long retryAfter(Quota quota, long now, long permits) {
    return least(wait -> fits(quota, now + wait, permits));
  }

  final long resetAfter(Quota quota, long now) {
    return least(wait -> used(quota, now + wait) == 0);
  }

  /** The least number from 0 up for which a condition holds that then holds for all above. */
  static long least(LongPredicate holds) {
    long no = -1;
    long yes = 0;
    while (!holds.test(yes)) {
      no = yes;
      yes = Math.multiplyExact(yes + 1, 16);
    }
    while (yes - no > 1) {
      long middle = (no + yes) / 2;
      if (holds.test(middle)) {
        yes = middle;
      } else {
        no = middle;
      }
    }
    return yes;
  }

  private static BigInteger times(long a, long b) {
    return BigInteger.valueOf(a).multiply(BigInteger.valueOf(b));
  }

  /** Permits by the time that they were taken. */
  static final class Log extends Model {
    private final TreeMap<Long, Long> taken = new TreeMap<>();
    private final boolean bounded;
    private long latest;

    Log(boolean bounded) {
      this.bounded = bounded;
    }

    int entries() {
      return taken.size();
    }

    private long slice(Quota quota) {
      return bounded ? (long) Math.ceil(quota.windowMillis() / 32.0) : 1;
    }

    @Override
    long used(Quota quota, long now) {
      long used = 0;
      for (long permits : taken.tailMap(now - quota.windowMillis(), false).values()) {
        used += permits;
      }
      return used;
    }

    @Override
    long take(Quota quota, long now, long permits) {
      long time = Math.max(now, latest);
      taken.keySet().removeIf(then -> then + quota.windowMillis() <= time);
      boolean shares = quota.limit() > 32 && time / slice(quota) == latest / slice(quota);
      long carried = shares && taken.containsKey(latest) ? taken.remove(latest) : 0;
      taken.merge(time, carried + permits, Long::sum);
      latest = time;
      return time;
    }

    @Override
    void refund(Quota quota, long now, long permits, long receipt) {
      Long holder = taken.ceilingKey(receipt);
      boolean stillCounts = Math.max(now, latest) < receipt + quota.windowMillis();
      if (stillCounts && holder != null && holder < receipt + slice(quota)) {
        taken.compute(holder, (time, held) -> held > permits ? held - permits : null);
      }
    }
  }

  /** Permits by the number of their epoch-aligned window. */
  private static final class Windows extends Model {
    private final Map<Long, Long> counts = new HashMap<>();
    private final boolean weighsPrevious;
    private long latest;

    Windows(boolean weighsPrevious) {
      this.weighsPrevious = weighsPrevious;
    }

    @Override
    long used(Quota quota, long now) {
      long window = quota.windowMillis();
      long time = Math.max(now, latest * window);
      long previous = weighsPrevious ? counts.getOrDefault(time / window - 1, 0L) : 0;
      return times(previous, window - time % window)
          .add(times(counts.getOrDefault(time / window, 0L), window))
          .divide(BigInteger.valueOf(window))
          .longValueExact();
    }

    @Override
    long take(Quota quota, long now, long permits) {
      latest = Math.max(latest, now / quota.windowMillis());
      counts.merge(latest, permits, Long::sum);
      return (latest + 1) * quota.windowMillis();
    }

    @Override
    void refund(Quota quota, long now, long permits, long receipt) {
      counts.computeIfPresent(
          receipt / quota.windowMillis() - 1, (number, count) -> Math.max(0, count - permits));
    }
  }

  /** A permit adds one window's worth of units, and each millisecond drains one limit's worth. */
  private static class Debt extends Model {
    BigInteger units = ZERO;
    long writtenAt;
    long writtenLimit;

    private long rate(Quota quota) {
      return Math.max(quota.limit(), writtenLimit);
    }

    private BigInteger unitsAt(Quota quota, long now) {
      return units.subtract(times(rate(quota), Math.max(0, now - writtenAt))).max(ZERO);
    }

    @Override
    long used(Quota quota, long now) {
      BigInteger window = BigInteger.valueOf(quota.windowMillis());
      return unitsAt(quota, now).add(window).subtract(ONE).divide(window).longValueExact();
    }

    final void add(Quota quota, long now, long permits) {
      units = unitsAt(quota, now).add(times(permits, quota.windowMillis()));
      writtenAt = Math.max(writtenAt, now);
      writtenLimit = quota.limit();
    }

    @Override
    long take(Quota quota, long now, long permits) {
      add(quota, now, permits);
      return now + resetAfter(quota, now);
    }

    boolean refundable(Quota quota, long receipt) {
      return true;
    }

    @Override
    void refund(Quota quota, long now, long permits, long receipt) {
      writtenLimit = rate(quota);
      if (refundable(quota, receipt)) {
        units = unitsAt(quota, now);
        writtenAt = Math.max(writtenAt, now);
        BigInteger owed = times(rate(quota), Math.max(0, receipt - writtenAt));
        units = units.subtract(owed.min(times(permits, quota.windowMillis()))).max(ZERO);
      }
    }
  }

  /** A debt that a request must see drained, within the longest wait, before it goes. */
  private static final class Queue extends Debt {

    @Override
    long delay(Quota quota, long now) {
      return resetAfter(quota, now);
    }

    @Override
    boolean fits(Quota quota, long now, long permits) {
      return super.fits(quota, now, permits) && used(quota, now + quota.maxWaitMillis()) == 0;
    }

    @Override
    long remaining(Quota quota, long now) {
      return !fits(quota, now, 1) ? 0 : 1 + least(more -> !fitsBehind(quota, now, 1 + more));
    }

    private boolean fitsBehind(Quota quota, long now, long others) {
      var trial = new Queue();
      trial.units = units;
      trial.writtenAt = writtenAt;
      trial.writtenLimit = writtenLimit;
      trial.add(quota, now, others);
      return trial.fits(quota, now, 1);
    }

    @Override
    boolean refundable(Quota quota, long receipt) {
      return receipt == writtenAt + resetAfter(quota, writtenAt);
    }
  }
}
