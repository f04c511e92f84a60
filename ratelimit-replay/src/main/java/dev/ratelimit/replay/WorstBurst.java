package dev.ratelimit.replay;

import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.rule.Rule;

/** The most requests that one key was admitted within one window of a rule. */
interface WorstBurst {

  static WorstBurst of(Rule rule) {
    return rule.algorithm() instanceof CalendarWindow calendar
        ? new CalendarBurst(calendar)
        : new SlidingBurst(rule.windowMillis());
  }

  /** Times must not decrease. */
  void add(String key, long millis);

  long worst();
}
