package dev.ratelimit.replay.log;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the format of each line of one file, and keeps count of the lines that it cannot read. */
final class LogParser {

  private static final Pattern EMPTY_OR_COMMENT = Pattern.compile("[\\s,;|\"]*+|#.*+|sep=.?");
  private static final int LINES_NAMED = 5;

  private final String file;
  private final LogOptions options;
  private final RequestReader reader;
  private final List<LineFormat> selfEvident =
      new ArrayList<>(List.of(new AccessLogFormat(), new JsonFormat()));
  private final Map<Long, String> firstUnreadable = new LinkedHashMap<>();

  /** That of the latest header or request. */
  private @Nullable LineFormat format;

  private @Nullable String firstFault;
  private long lineNumber;
  private long unreadable;

  LogParser(String file, LogOptions options) {
    this.file = file;
    this.options = options;
    reader = new RequestReader(options);
    selfEvident.addAll(List.of(ProxyFormat.values()));
  }

  /** Null if the file's next line holds no request. */
  @Nullable Request parse(String raw) {
    lineNumber++;
    String text = Line.trimmed(raw);
    if (EMPTY_OR_COMMENT.matcher(text).matches()) {
      LineFormat declared = W3cFormat.declaredBy(text);
      format = declared != null ? declared : format;
      return null;
    }
    UnreadableLine fault = null;
    for (LineFormat candidate : candidates()) {
      // A tab at the end of a row closes an empty cell.
      Line line = candidate.split(selfEvident.contains(candidate) ? text : raw);
      try {
        if (line != null) {
          Request request = reader.read(line);
          format = candidate;
          return request;
        }
      } catch (UnreadableLine e) {
        fault = e;
        break;
      }
    }
    // Joined files repeat their header.
    LineFormat table =
        format == null || format instanceof TableFormat
            ? TableFormat.headedBy(raw, options::namesTimeOrClient)
            : null;
    if (table != null && !text.contains("{")) {
      format = table;
    } else {
      note(fault);
    }
    return null;
  }

  private List<? extends LineFormat> candidates() {
    if (format == null) {
      return Stream.concat(selfEvident.stream(), TableFormat.HEADLESS.stream()).toList();
    }
    return List.of(format);
  }

  private void note(@Nullable UnreadableLine fault) {
    String reason =
        fault != null
            ? fault.getMessage()
            : format == null ? "it is in no known format" : "it does not fit the " + format.title();
    if (fault != null && fault.ambiguous) {
      throw new LogException("%s, line %d: %s".formatted(file, lineNumber, reason));
    }
    if (firstFault == null && (fault != null || format != null)) {
      firstFault = "Line %d: %s".formatted(lineNumber, reason);
    }
    if (unreadable++ < LINES_NAMED) {
      firstUnreadable.put(lineNumber, reason);
    }
  }

  /** For a file in which no line was a request. */
  LogException nothingReadable() {
    return new LogException(
        """
        No line of %s could be read. %s
        Accepted: access logs (common or combined), JSON with one object a line, W3C logs, the logs
        of AWS load balancers, HAProxy and Envoy, and tables with a header or of time,client."""
            .formatted(
                file,
                firstFault != null
                    ? firstFault
                    : "Line %d is in no known format."
                        .formatted(firstUnreadable.keySet().iterator().next())));
  }

  FileSummary summary() {
    return new FileSummary(file, description(), unreadable, firstUnreadable, reader.assumptions());
  }

  private String description() {
    if (format == null || !format.hasOwnNames()) {
      return format == null ? "empty" : format.title();
    }
    return reader.sources().entrySet().stream()
        .map(source -> source.getKey() + "=" + source.getValue())
        .collect(Collectors.joining(", ", format.title() + " (", ")"));
  }
}
