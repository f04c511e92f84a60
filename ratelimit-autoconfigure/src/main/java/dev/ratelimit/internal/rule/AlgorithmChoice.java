package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.Names;
import dev.ratelimit.store.Keyspace;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a rule counts: its algorithm and window, which together name its keyspaces.
 *
 * @param name the algorithm, for people to read
 * @param id the same as it is stored, which another spelling does not change
 */
record AlgorithmChoice(String name, String id, Algorithm algorithm, long windowMillis) {

  private static final String IN_FLIGHT_WINDOW = "30s";

  /** In a shorter window, a running call's permit could lapse between two renewals. */
  private static final long MIN_IN_FLIGHT_WINDOW_MILLIS = 1000;

  /** Reads a rule's window, for the given algorithm unless the window is one of the calendar. */
  static AlgorithmChoice of(RuleText text, RuleDefinition rule, Algorithms.Named algorithm) {
    String window = rule.window();
    for (CalendarWindow.Period period : CalendarWindow.Period.values()) {
      if (period.name().equalsIgnoreCase(window)) {
        text.require(
            rule.algorithm() == null || algorithm.algorithm() == BuiltInAlgorithm.FIXED_WINDOW,
            "algorithm",
            "a calendar window is a fixed window; leave the algorithm out, or write a length such as 30d");
        var calendar = new CalendarWindow(period, zone(text, rule.timeZone()));
        return new AlgorithmChoice(
            "fixed-window", calendar.name(), calendar, calendar.nominalMillis());
      }
    }
    text.require(
        rule.timeZone() == null, "time-zone", "only day, week, month and year have a time zone");
    boolean inFlight = algorithm.algorithm().holdsInFlight();
    if (window == null && !inFlight) {
      throw text.mistake("window", "missing");
    }
    long millis = text.millis("window", window != null ? window : IN_FLIGHT_WINDOW, 1);
    text.require(
        !inFlight || millis >= MIN_IN_FLIGHT_WINDOW_MILLIS,
        "window",
        "permits in flight need at least 1s");
    return of(algorithm, millis);
  }

  static AlgorithmChoice of(Algorithms.Named algorithm, long windowMillis) {
    return new AlgorithmChoice(
        algorithm.name(), Names.canonical(algorithm.name()), algorithm.algorithm(), windowMillis);
  }

  private static ZoneId zone(RuleText text, @Nullable String written) {
    if (written == null) {
      return ZoneOffset.UTC;
    }
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(written::equalsIgnoreCase)
              .findFirst()
              .orElse(written.toUpperCase(Locale.ROOT)));
    } catch (DateTimeException e) {
      throw text.mistake("time-zone", "no such zone (in YAML, quote an offset such as +01:00)");
    }
  }

  Keyspace keyspace(String rule) {
    return Keyspace.of(rule, id, algorithm, windowMillis);
  }
}
