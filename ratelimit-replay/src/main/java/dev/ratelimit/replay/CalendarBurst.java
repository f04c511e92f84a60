package dev.ratelimit.replay;

import dev.ratelimit.algorithm.CalendarWindow;
import java.util.HashMap;
import java.util.Map;

/** The most requests of one key within one period. It holds a count for each key of the latest. */
final class CalendarBurst implements WorstBurst {

  private final CalendarWindow calendar;
  private final Map<String, Long> inPeriod = new HashMap<>();
  private long periodEnd;
  private long worst;

  CalendarBurst(CalendarWindow calendar) {
    this.calendar = calendar;
  }

  @Override
  public void add(String key, long millis) {
    if (millis >= periodEnd) {
      inPeriod.clear();
      periodEnd = calendar.endOfPeriodAt(millis);
    }
    worst = Math.max(worst, inPeriod.merge(key, 1L, Long::sum));
  }

  @Override
  public long worst() {
    return worst;
  }
}
