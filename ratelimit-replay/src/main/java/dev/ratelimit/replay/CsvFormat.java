package dev.ratelimit.replay;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.jspecify.annotations.Nullable;

/**
 * A table with a time and a client. Each line is parsed by itself, so that a stray quote costs one
 * line and not the rest of the file.
 */
record CsvFormat(CSVFormat dialect, int timeColumn, int clientColumn, int width)
    implements LineFormat {

  private static final List<CSVFormat> DIALECTS =
      ",;\t|"
          .chars()
          .mapToObj(
              delimiter ->
                  CSVFormat.DEFAULT
                      .builder()
                      .setDelimiter((char) delimiter)
                      .setIgnoreSurroundingSpaces(true)
                      .get())
          .toList();
  private static final Pattern TIME_NAME =
      Pattern.compile("time|timestamp|datetime|ts|epoch(seconds?|millis|ms)?");
  private static final Pattern CLIENT_NAME =
      Pattern.compile("client(id|ip)?|ip(address)?|address|remoteaddr|key");
  private static final Pattern SECONDS = Pattern.compile("\\d{1,10}(\\.\\d+)?");
  private static final Pattern MILLIS = Pattern.compile("\\d{12,13}");
  private static final DateTimeFormatter ISO =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .appendPattern("[ ][XXX][X]")
          .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
          .toFormatter(Locale.ROOT);

  /** The format that starts with this line, be it a header or a time and a client; or null. */
  static @Nullable CsvFormat startingWith(String line) {
    for (CSVFormat dialect : DIALECTS) {
      List<String> cells = cells(dialect, line);
      int time = column(cells, TIME_NAME);
      int client = column(cells, CLIENT_NAME);
      if (time >= 0 && client >= 0) {
        return new CsvFormat(dialect, time, client, cells.size());
      }
      var headless = new CsvFormat(dialect, 0, 1, 2);
      if (headless.read(line) != null) {
        return headless;
      }
    }
    return null;
  }

  private static List<String> cells(CSVFormat dialect, String line) {
    try (CSVParser parser = CSVParser.parse(line, dialect)) {
      return parser.stream().flatMap(row -> row.stream().map(String::strip)).toList();
    } catch (IOException | UncheckedIOException strayQuote) {
      return List.of();
    }
  }

  private static int column(List<String> cells, Pattern name) {
    return IntStream.range(0, cells.size())
        .filter(
            i ->
                name.matcher(cells.get(i).toLowerCase(Locale.ROOT).replaceAll("[\\W_]", ""))
                    .matches())
        .findFirst()
        .orElse(-1);
  }

  @Override
  public boolean isHeader(String line) {
    return equals(startingWith(line));
  }

  @Override
  public @Nullable Request read(String line) {
    List<String> cells = cells(dialect, line);
    if (cells.size() <= Math.max(timeColumn, clientColumn)
        || cells.stream().skip(width).anyMatch(extra -> !extra.isEmpty())) {
      return null;
    }
    long millis = millis(cells.get(timeColumn));
    String client = cells.get(clientColumn);
    return millis < 0 || client.isEmpty() ? null : new Request(millis, client, null);
  }

  /** Negative if the text is no time since the epoch. */
  private static long millis(String time) {
    if (SECONDS.matcher(time).matches()) {
      return new BigDecimal(time).movePointRight(3).longValue();
    }
    if (MILLIS.matcher(time).matches()) {
      return Long.parseLong(time);
    }
    try {
      return OffsetDateTime.parse(time.replaceFirst("^(\\S{10}) ", "$1T"), ISO)
          .toInstant()
          .toEpochMilli();
    } catch (DateTimeParseException | ArithmeticException e) {
      return -1;
    }
  }
}
