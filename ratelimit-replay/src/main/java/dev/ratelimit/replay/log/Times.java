package dev.ratelimit.replay.log;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the times of one file, in any spelling that has only one meaning. */
final class Times {

  private static final Pattern SECONDS =
      Pattern.compile("\\d{1,10}([.,]\\d{1,20})?|\\d\\.\\d{9,20}[eE]\\+?0?9");
  private static final Pattern FINER = Pattern.compile("(\\d{12,13})(\\.\\d+|\\d{3}|\\d{6})?");
  private static final Pattern SMALL_NUMBER = Pattern.compile("\\d{1,8}([.,]\\d+)?");
  private static final Pattern SPREADSHEET_DAY = Pattern.compile("[45]\\d{4}[.,]\\d{4,}");
  private static final Pattern DECIMAL_COMMA = Pattern.compile("(?<=:\\d\\d),(?=\\d)");
  private static final long SPREADSHEET_EPOCH_DAY = 25_569;
  private static final List<DateTimeFormatter> SPELLINGS =
      List.of(
          withTimeOfDay("d/MMM/uuuu:"),
          withTimeOfDay("uuuu-M-d['T'][ ]"),
          withTimeOfDay("uuuu/M/d "),
          withTimeOfDay("d.M.uuuu "),
          withTimeOfDay("d-MMM-uuuu "),
          withTimeOfDay("[EEE, ]d MMM uuuu "),
          withTimeOfDay("MMM d, uuuu [@ ]"));

  private final @Nullable String format;
  private final @Nullable ZoneId zone;
  private final List<DateTimeFormatter> spellings;
  private DateTimeFormatter latestSpelling;
  private String latestText = "";
  private long latestMillis = -1;
  private boolean assumedUtc;

  /**
   * Creates the reader.
   *
   * @param format a pattern, {@code seconds} or {@code spreadsheet}; null for the usual spellings
   * @param zone of the times that name none; null for UTC
   */
  Times(@Nullable String format, @Nullable ZoneId zone) {
    this.format = format;
    this.zone = zone;
    try {
      spellings =
          format == null || format.equals("seconds") || format.equals("spreadsheet")
              ? SPELLINGS
              : List.of(DateTimeFormatter.ofPattern(format, Locale.ENGLISH));
    } catch (IllegalArgumentException e) {
      throw new LogException("--time-format '" + format + "' is no pattern: " + e.getMessage());
    }
    latestSpelling = spellings.get(0);
  }

  private static DateTimeFormatter withTimeOfDay(String date) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(date)
        .appendValue(ChronoField.HOUR_OF_DAY, 1, 2, SignStyle.NOT_NEGATIVE)
        .appendPattern(":mm[:ss]")
        .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
        .appendPattern("[ ][XXX][X][ ]['UTC']['GMT']")
        .toFormatter(Locale.ENGLISH)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  /** Whether the text is a duration or a count from the start of a test, and no date. */
  static boolean isSmallNumber(String text) {
    return SMALL_NUMBER.matcher(text).matches();
  }

  /** Stops at a first time that is probably a spreadsheet's count of days. */
  void requireKnownUnit(String text) throws UnreadableLine {
    if (format == null && SPREADSHEET_DAY.matcher(text).matches()) {
      throw UnreadableLine.ambiguous(
          "the time '%s' may count days or seconds. Add --time-format spreadsheet, or --time-format seconds"
              .formatted(text));
    }
  }

  /** Since the epoch; negative if the text is no time. */
  long millis(String text) {
    // Parsing is the dearest part of a line, and a busy log repeats each second many times.
    if (!text.equals(latestText)) {
      latestMillis = read(text);
      latestText = text;
    }
    return latestMillis;
  }

  private long read(String text) {
    if (spellings.equals(SPELLINGS) && SECONDS.matcher(text).matches()) {
      var number = new BigDecimal(text.replace(',', '.'));
      if (!"spreadsheet".equals(format)) {
        return number.movePointRight(3).longValue();
      }
      long local = Math.round((number.doubleValue() - SPREADSHEET_EPOCH_DAY) * 86_400_000);
      return inZone(LocalDateTime.ofInstant(Instant.ofEpochMilli(local), ZoneOffset.UTC));
    }
    Matcher finer = FINER.matcher(text);
    if (spellings.equals(SPELLINGS) && finer.matches()) {
      return Long.parseLong(finer.group(1));
    }
    boolean bracketed = text.startsWith("[") && text.endsWith("]");
    String bare = bracketed ? text.substring(1, text.length() - 1) : text;
    String date = format == null ? DECIMAL_COMMA.matcher(bare).replaceFirst(".") : bare;
    long millis = parse(date, latestSpelling);
    for (int i = 0; millis < 0 && i < spellings.size(); i++) {
      latestSpelling = spellings.get(i);
      millis = parse(date, latestSpelling);
    }
    return millis;
  }

  private long parse(String text, DateTimeFormatter spelling) {
    try {
      TemporalAccessor time = spelling.parse(text);
      if (time.query(TemporalQueries.zone()) != null) {
        return ZonedDateTime.from(time).toInstant().toEpochMilli();
      }
      LocalDateTime local = LocalDateTime.from(time);
      return text.endsWith("UTC") || text.endsWith("GMT")
          ? local.toInstant(ZoneOffset.UTC).toEpochMilli()
          : inZone(local);
    } catch (DateTimeException | ArithmeticException otherSpelling) {
      return -1;
    }
  }

  private long inZone(LocalDateTime time) {
    assumedUtc |= zone == null;
    return time.atZone(zone == null ? ZoneOffset.UTC : zone).toInstant().toEpochMilli();
  }

  boolean assumedUtc() {
    return assumedUtc;
  }
}
