package dev.ratelimit.internal.http;

import dev.ratelimit.internal.Names;
import java.util.List;
import org.springframework.util.Assert;

/**
 * The header in which proxies name the client. Forwarded holds the list of RFC 7239, and any other
 * a list of addresses, or just one.
 */
public record ForwardedHeader(String headerName) {

  public static final ForwardedHeader X_FORWARDED_FOR = new ForwardedHeader("X-Forwarded-For");
  public static final ForwardedHeader FORWARDED = new ForwardedHeader("Forwarded");

  /** Those by which a proxy gives itself away, whichever the application is set to read. */
  static final List<ForwardedHeader> COMMON =
      List.of(
          X_FORWARDED_FOR,
          FORWARDED,
          new ForwardedHeader("X-Real-IP"),
          new ForwardedHeader("CF-Connecting-IP"),
          new ForwardedHeader("True-Client-IP"));

  /** Reads the setting, with a common header in any spelling. Boot's binder calls this. */
  public static ForwardedHeader valueOf(String name) {
    Assert.isTrue(name.matches("[\\w.-]+"), "Not the name of a header");
    return COMMON.stream()
        .filter(common -> Names.canonical(common.headerName).equals(Names.canonical(name)))
        .findFirst()
        .orElseGet(() -> new ForwardedHeader(name));
  }

  /** Where the list's element that ends at {@code end} is cut off from the one before; or -1. */
  public int commaBefore(String list, int end) {
    return equals(FORWARDED) ? lastUnquoted(',', list, end) : list.lastIndexOf(',', end - 1);
  }

  /** The address in one element of the list; empty if it has none. */
  public String addressIn(String element) {
    if (!equals(FORWARDED)) {
      return element.strip();
    }
    for (int end = element.length(); end > 0; ) {
      int semicolon = lastUnquoted(';', element, end);
      String pair = element.substring(semicolon + 1, end).strip();
      if (pair.regionMatches(true, 0, "for=", 0, 4)) {
        return pair.substring(4).replace("\"", "");
      }
      end = semicolon;
    }
    return "";
  }

  /**
   * A proxy may quote text of the caller's, such as the host, and separators in it do not count.
   */
  private static int lastUnquoted(char separator, String text, int end) {
    boolean quoted = false;
    for (int at = end - 1; at >= 0; at--) {
      char c = text.charAt(at);
      if (c == separator && !quoted) {
        return at;
      }
      if (c == '"' && !(quoted && text.startsWith("\\", at - 1))) {
        quoted = !quoted;
      }
    }
    return -1;
  }
}
