package dev.ratelimit.internal.http;

import dev.ratelimit.Refusal;
import java.time.Instant;
import java.util.Date;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.web.util.HtmlUtils;

/** A refusal's body for a person in a browser. */
public final class RefusalPage {

  public static final String CONTENT_TYPE = "text/html;charset=UTF-8";

  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta name="color-scheme" content="light dark">
      <title>%1$s</title>
      <style>
      body { font: 1.125rem/1.5 system-ui, sans-serif; max-width: 30rem; margin: 18vh auto 0; padding: 0 1.5rem }
      h1 { font-size: 1.75rem; line-height: 1.2 }
      </style>
      <main>
      <h1>%1$s</h1>
      <p>%2$s</p>
      <p><a href="%3$s">Go back</a></p>
      </main>
      </html>
      """;

  /** A host, then a path that no browser can read as another host. */
  private static final Pattern REFERER =
      Pattern.compile("https?://([^/]+)(/(?![/\\\\])[!-~]{0,2000})");

  private RefusalPage() {}

  /** Whether an Accept header names HTML, and ranks no JSON as high. */
  public static boolean isPreferred(@Nullable String accept) {
    if (accept == null || !accept.toLowerCase(Locale.ROOT).contains(MediaType.TEXT_HTML_VALUE)) {
      return false;
    }
    double html = 0;
    double json = 0;
    double anything = 0;
    try {
      for (MediaType type : MediaType.parseMediaTypes(accept)) {
        if (type.equalsTypeAndSubtype(MediaType.TEXT_HTML)) {
          html = Math.max(html, type.getQualityValue());
        } else if (type.getSubtype().endsWith("json")) {
          json = Math.max(json, type.getQualityValue());
        } else if (type.isWildcardType()) {
          anything = Math.max(anything, type.getQualityValue());
        }
      }
    } catch (InvalidMediaTypeException e) {
      return false;
    }
    return html > json && html >= anything;
  }

  /**
   * The built-in page. It leads back to the page that the caller came from, if that is on this
   * site, and otherwise to the application's root.
   */
  public static Body of(
      Refusal refusal, Function<String, @Nullable String> requestHeader, String contextPath) {
    Matcher from =
        REFERER.matcher(Objects.requireNonNullElse(requestHeader.apply(HttpHeaders.REFERER), ""));
    String back =
        from.matches() && from.group(1).equalsIgnoreCase(requestHeader.apply(HttpHeaders.HOST))
            ? from.group(2)
            : "/" + contextPath.replaceAll("^[/\\\\\\s]+", "");
    return new Body(
        CONTENT_TYPE, PAGE.formatted(title(refusal), message(refusal), HtmlUtils.htmlEscape(back)));
  }

  /**
   * The name of the application's own page, as Boot looks for it among templates and static files.
   */
  public static String viewName(Refusal refusal) {
    return "error/" + Refusals.status(refusal);
  }

  /** For the application's own template: Boot's usual error attributes, and the wait. */
  public static Map<String, Object> model(Refusal refusal, String path) {
    int status = Refusals.status(refusal);
    return Map.of(
        "timestamp", Date.from(Instant.now()),
        "status", status,
        "error", HttpStatus.valueOf(status).getReasonPhrase(),
        "message", message(refusal),
        "path", path,
        "retryAfter", inWords(refusal.retryAfterSeconds()),
        "retryAfterSeconds", refusal.retryAfterSeconds());
  }

  private static String title(Refusal refusal) {
    return refusal.decision().storeFailed() ? "Temporarily unavailable" : "Too many requests";
  }

  private static String message(Refusal refusal) {
    return refusal.decision().neverFits()
        ? "This request is more than your limit allows."
        : "Please try again in " + inWords(refusal.retryAfterSeconds()) + ".";
  }

  /** Rounded up, so that whoever waits that long is let in. */
  static String inWords(long seconds) {
    if (seconds < 60) {
      return count(seconds, "second");
    }
    long minutes = (seconds + 59) / 60;
    if (minutes < 120 && minutes != 60) {
      return count(minutes, "minute");
    }
    long hours = (minutes + 59) / 60;
    return hours < 48 ? count(hours, "hour") : count((hours + 23) / 24, "day");
  }

  private static String count(long number, String unit) {
    return number + " " + unit + (number == 1 ? "" : "s");
  }
}
