package dev.ratelimit.algorithm;

import dev.ratelimit.internal.LuaFiles;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.TemporalAdjusters;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * One counter for each day, week, month or year of a time zone. The store's clock picks the period,
 * and an overrun ends with it.
 *
 * @param period how long a quota lasts
 * @param zone whose midnight starts a period
 */
public record CalendarWindow(Period period, ZoneId zone) implements Algorithm {

  /** A span of the calendar. */
  public enum Period {
    /** From midnight. */
    DAY(1),
    /** From Monday. */
    WEEK(7),
    /** From the first. */
    MONTH(30),
    /** From 1 January. */
    YEAR(365);

    private final int usualDays;

    Period(int usualDays) {
      this.usualDays = usualDays;
    }

    private LocalDate firstDayAfter(LocalDate day) {
      return switch (this) {
        case DAY -> day.plusDays(1);
        case WEEK -> day.with(TemporalAdjusters.next(DayOfWeek.MONDAY));
        case MONTH -> day.with(TemporalAdjusters.firstDayOfNextMonth());
        case YEAR -> day.with(TemporalAdjusters.firstDayOfNextYear());
      };
    }
  }

  /** Makes one zone of {@code UTC}, {@code Z} and {@code +00:00}. */
  public CalendarWindow {
    zone = zone.normalized();
  }

  /** Names the period and the zone, for a keyspace. */
  public String name() {
    return period.name().toLowerCase(Locale.ROOT) + "@" + zone.getId();
  }

  /** The period's usual length, for {@link Quota#windowMillis}. Nothing is counted by it. */
  public long nominalMillis() {
    return TimeUnit.DAYS.toMillis(period.usualDays);
  }

  /** The start of the period after the one that holds the given time. */
  public long endOfPeriodAt(long millis) {
    LocalDate day = LocalDate.ofInstant(Instant.ofEpochMilli(millis), zone);
    long end;
    // Where clocks go back across midnight, the next day has already begun once.
    do {
      day = period.firstDayAfter(day);
      end = day.atStartOfDay(zone).toInstant().toEpochMilli();
    } while (end <= millis);
    return end;
  }

  @Override
  public Usage newUsage() {
    return new Counter();
  }

  /** The same for every period and zone, since the boundaries come with each call. */
  @Override
  public String lua() {
    return LuaFiles.read(Algorithm.class, "calendar");
  }

  @Override
  public long maxLimit() {
    return Quota.MAX_CALENDAR_PERMITS;
  }

  @Override
  public boolean takesDebt() {
    return true;
  }

  /** The count of the period that ends at {@code end}. */
  private final class Counter extends SavableUsage {

    /** Keeps forced permits exact in Lua. */
    private static final long MAX_COUNT = 2 * Quota.MAX_CALENDAR_PERMITS;

    private long end;
    private long count;

    private long used(long now) {
      return now < end ? count : 0;
    }

    @Override
    public long available(Quota quota, long now) {
      return Math.max(0, quota.limit() - used(now));
    }

    @Override
    public long millisUntil(Quota quota, long now, long permits) {
      return used(now) + permits <= quota.limit() ? 0 : end - now;
    }

    @Override
    public long take(Quota quota, long now, long permits) {
      count = Math.min(MAX_COUNT, used(now) + permits);
      if (now >= end) {
        end = endOfPeriodAt(now);
      }
      return end;
    }

    @Override
    public void giveBack(Quota quota, long now, long permits, long receipt) {
      if (receipt == end) {
        count = Math.max(0, count - permits);
      }
    }

    @Override
    public void save(DataOutput out) throws IOException {
      Varints.write(out, end);
      Varints.write(out, count);
    }

    @Override
    public void load(DataInput in) throws IOException {
      end = Varints.read(in);
      count = Varints.read(in);
    }
  }
}
