package dev.ratelimit.store;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;

/**
 * One key under an algorithm's definition, with no thought for speed or space. A model says only
 * what is in use at a given time; every wait is found by searching, never by a formula.
 */
abstract class Model {

  static Model of(Algorithm algorithm) {
    if (algorithm instanceof CalendarWindow calendar) {
      return new Calendar(calendar);
    }
    return switch ((BuiltInAlgorithm) algorithm) {
      case SLIDING_WINDOW -> new Overrun(new Log(32, 0));
      case SLIDING_WINDOW_LOG -> new Overrun(new Log(16_000, 16_000));
      case SLIDING_WINDOW_COUNTER -> new Overrun(new Windows(true));
      case FIXED_WINDOW -> new Overrun(new Windows(false));
      case TOKEN_BUCKET -> new Debt();
      case LEAKY_BUCKET -> new Queue();
      case CONCURRENCY -> new Holders();
    };
  }

  abstract long used(Quota quota, long now);

  /** Returns the receipt. */
  abstract long take(Quota quota, long now, long permits);

  abstract void refund(Quota quota, long now, long permits, long receipt);

  long force(Quota quota, long now, long permits) {
    return take(quota, now, permits);
  }

  void renew(Quota quota, long now, long permits, long receipt) {}

  /** How many entries a log has. */
  int entries() {
    return 0;
  }

  /** Two billion, or what the whole windows of a century pay. */
  private static long mostDebt(Quota quota) {
    long windows = 100 * Quota.MAX_WINDOW_MILLIS / quota.windowMillis();
    return times(windows, quota.limit()).min(BigInteger.valueOf(2_000_000_000)).longValueExact();
  }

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

  /** A window, and beside it what was forced when there was no room. */
  private static final class Overrun extends Model {
    private final Model window;
    private long owed;
    private long due;
    private long instalment;

    Overrun(Model window) {
      this.window = window;
    }

    @Override
    int entries() {
      return window.entries();
    }

    private long payments(Quota quota, long now) {
      return owed == 0 ? 0 : least(made -> due + made * quota.windowMillis() > now);
    }

    private long owedAt(Quota quota, long now) {
      BigInteger paid = times(payments(quota, now), Math.max(instalment, quota.limit()));
      return BigInteger.valueOf(owed).subtract(paid).max(ZERO).longValueExact();
    }

    private void pay(Quota quota, long now) {
      long left = owedAt(quota, now);
      due = left == 0 ? 0 : due + payments(quota, now) * quota.windowMillis();
      owed = left;
      instalment = Math.max(instalment, quota.limit());
    }

    @Override
    long used(Quota quota, long now) {
      return window.used(quota, now) + owedAt(quota, now);
    }

    @Override
    long take(Quota quota, long now, long permits) {
      pay(quota, now);
      return window.take(quota, now, permits);
    }

    @Override
    long force(Quota quota, long now, long permits) {
      pay(quota, now);
      long over = Math.max(0, permits - remaining(quota, now));
      long receipt = over < permits ? window.take(quota, now, permits - over) : 0;
      if (over > 0) {
        boolean instalmentGrows = owed < quota.limit();
        owed = Math.min(mostDebt(quota), owed + over);
        instalment = quota.limit();
        if (instalmentGrows) {
          long roomAt = now + window.retryAfter(quota, now, Math.min(owed, instalment));
          due = Math.max(due, roomAt + quota.windowMillis());
        }
      }
      return receipt;
    }

    @Override
    void refund(Quota quota, long now, long permits, long receipt) {
      pay(quota, now);
      long room = window.remaining(quota, now);
      window.refund(quota, now, permits, receipt);
      long moved = Math.min(owed, window.remaining(quota, now) - room);
      if (moved > 0) {
        window.take(quota, now, moved);
        owed -= moved;
      }
    }
  }

  /** Permits by their admission, which is numbered. */
  private static final class Holders extends Model {
    private record Holder(long permits, long lapsesAt) {}

    /** Above any time, which the other algorithms' receipts are. */
    private static final AtomicLong ADMISSIONS = new AtomicLong(1L << 52);

    private final Map<Long, Holder> holders = new HashMap<>();

    @Override
    long used(Quota quota, long now) {
      return holders.values().stream()
          .filter(holder -> holder.lapsesAt() > now)
          .mapToLong(Holder::permits)
          .sum();
    }

    /** Forgets those that have lapsed, and gives a time before which none of the others does. */
    private long nextLapse(Quota quota, long now) {
      holders.values().removeIf(holder -> holder.lapsesAt() <= now);
      return holders.values().stream()
          .mapToLong(Holder::lapsesAt)
          .reduce(now + quota.windowMillis(), Math::max);
    }

    @Override
    long take(Quota quota, long now, long permits) {
      long receipt = ADMISSIONS.incrementAndGet();
      holders.put(receipt, new Holder(Math.min(permits, Quota.MAX_PERMITS), nextLapse(quota, now)));
      return receipt;
    }

    @Override
    void refund(Quota quota, long now, long permits, long receipt) {
      nextLapse(quota, now);
      holders.remove(receipt);
    }

    @Override
    void renew(Quota quota, long now, long permits, long receipt) {
      long lapsesAt = nextLapse(quota, now);
      Holder known = holders.get(receipt);
      holders.put(
          receipt,
          new Holder(
              known != null ? known.permits() : Math.min(permits, Quota.MAX_PERMITS), lapsesAt));
    }
  }

  /** Permits by the number of their period, as a wall calendar in the zone shows it. */
  private static final class Calendar extends Model {
    private final Map<Long, Long> counts = new HashMap<>();
    private final CalendarWindow calendar;
    private long latest = Long.MIN_VALUE;

    Calendar(CalendarWindow calendar) {
      this.calendar = calendar;
    }

    private long periodAt(long time) {
      LocalDate date = Instant.ofEpochMilli(time).atZone(calendar.zone()).toLocalDate();
      return switch (calendar.period()) {
        case DAY -> date.toEpochDay();
        case WEEK -> date.toEpochDay() - date.getDayOfWeek().getValue();
        case MONTH -> 12L * date.getYear() + date.getMonthValue();
        case YEAR -> date.getYear();
      };
    }

    @Override
    long used(Quota quota, long now) {
      return counts.getOrDefault(Math.max(latest, periodAt(now)), 0L);
    }

    @Override
    long take(Quota quota, long now, long permits) {
      latest = Math.max(latest, periodAt(now));
      counts.put(latest, Math.min(2 * Quota.MAX_CALENDAR_PERMITS, used(quota, now) + permits));
      return least(time -> periodAt(time) > latest);
    }

    @Override
    void refund(Quota quota, long now, long permits, long receipt) {
      counts.computeIfPresent(periodAt(receipt - 1), (same, count) -> Math.max(0, count - permits));
    }
  }

  /** Permits by the time that they were taken. */
  private static final class Log extends Model {
    private final TreeMap<Long, Long> taken = new TreeMap<>();
    private final int slices;
    private final int exactEntries;
    private long latest;

    Log(int slices, int exactEntries) {
      this.slices = slices;
      this.exactEntries = exactEntries;
    }

    @Override
    int entries() {
      return taken.size();
    }

    private long slice(Quota quota) {
      return (long) Math.ceil(quota.windowMillis() / (double) slices);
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
      long time = Math.max(now + (exactEntries == 0 ? quota.leaseMillis() : 0), latest);
      taken.keySet().removeIf(then -> then + quota.windowMillis() <= now);
      boolean shares =
          quota.limit() > slices
              && entries() >= exactEntries
              && time / slice(quota) == latest / slice(quota);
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

    @Override
    long force(Quota quota, long now, long permits) {
      long most = Math.max(quota.burst(), mostDebt(quota));
      return take(quota, now, Math.min(permits, most - used(quota, now)));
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
