package dev.ratelimit.replay;

import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The common and combined log formats. Further fields at the end of a line are ignored. */
final class AccessLogFormat implements LineFormat {

  private static final Pattern LINE =
      Pattern.compile(
          """
          (?<client>\\S++) \\s++ \\S++ \\s++ (?<user>-|[^-\\s\\[][^\\[]{0,255}?) \\s++ \\[(?<time>[^\\]]++)] \\s++
          "(?<method>[A-Z-]++) \\s++ (?:https?://[^/?\\s"]++)?
            (?<path>(?:[^?\\s"\\\\]|\\\\.)*+) (?:\\?(?<query>(?:[^\\s"\\\\]|\\\\.)*+))?
            (?:\\s++ HTTP/[\\d.]++)?" \\s++
          (?<status>\\d{3}) \\s++ (?:\\d++|-)
          (?:\\s++ "(?<referer>(?:[^"\\\\]|\\\\.)*+)" \\s++ "(?<agent>(?:[^"\\\\]|\\\\.)*+)")?
          """,
          Pattern.COMMENTS);
  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .appendPattern("d/MMM/uuuu:HH:mm:ss[.SSS] Z")
          .toFormatter(Locale.ENGLISH)
          .withResolverStyle(ResolverStyle.STRICT);
  private static final int UNAUTHORIZED = 401;

  @Override
  public @Nullable Request read(String line) {
    Matcher fields = LINE.matcher(line.strip());
    if (!fields.lookingAt() || BROKEN_ESCAPE.matcher(fields.group("path")).find()) {
      return null;
    }
    int status = Integer.parseInt(fields.group("status"));
    String path = fields.group("path");
    var http =
        new Request.Http(
            fields.group("method"),
            path.isEmpty() ? "/" : path,
            fields.group("query"),
            status,
            // Servers log the name that was offered, even with the wrong password.
            status == UNAUTHORIZED ? null : unlessDash(fields.group("user")),
            unlessDash(fields.group("referer")),
            unlessDash(fields.group("agent")));
    try {
      long millis = OffsetDateTime.parse(fields.group("time"), TIME).toInstant().toEpochMilli();
      return millis < 0 ? null : new Request(millis, fields.group("client"), http);
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  private static @Nullable String unlessDash(@Nullable String field) {
    return "-".equals(field) ? null : field;
  }
}
