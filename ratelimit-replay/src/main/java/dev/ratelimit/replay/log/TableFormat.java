package dev.ratelimit.replay.log;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.jspecify.annotations.Nullable;

/**
 * A CSV or the like. Each line is parsed by itself, so that a stray quote costs one line and not
 * the rest of the file.
 */
record TableFormat(CSVFormat dialect, List<String> columns) implements LineFormat {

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
  private static final Pattern NUMBER_OR_DATE = Pattern.compile("\\d[\\d\\p{Punct}\\sTZ]{2,}|\\d+");

  /** The ways to write a time and a client with no header. */
  static final List<TableFormat> HEADLESS =
      DIALECTS.stream().map(each -> new TableFormat(each, List.of("time", "client"))).toList();

  /** Null unless the text is a row of names, one of them known. */
  static @Nullable TableFormat headedBy(String text, Predicate<String> isKnown) {
    for (CSVFormat dialect : DIALECTS) {
      List<String> cells = cells(dialect, text);
      if (cells.stream().filter(cell -> !cell.isEmpty()).count() > 1
          && cells.stream().anyMatch(isKnown)
          && cells.stream().noneMatch(NUMBER_OR_DATE.asMatchPredicate())) {
        return new TableFormat(dialect, cells);
      }
    }
    return null;
  }

  private static List<String> cells(CSVFormat dialect, String text) {
    try (CSVParser parser = CSVParser.parse(text, dialect)) {
      return parser.stream().flatMap(row -> row.stream().map(Line::trimmed)).toList();
    } catch (IOException | UncheckedIOException strayQuote) {
      return List.of();
    }
  }

  @Override
  public String title() {
    return "table";
  }

  @Override
  public @Nullable Line split(String text) {
    List<String> cells = cells(dialect, text);
    return cells.size() < 2 || cells.stream().skip(columns.size()).anyMatch(cell -> !cell.isEmpty())
        ? null
        : new Line(columns, cells);
  }
}
