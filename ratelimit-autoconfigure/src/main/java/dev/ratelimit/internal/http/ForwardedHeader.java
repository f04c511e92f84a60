package dev.ratelimit.internal.http;

/** The header in which proxies list the addresses that a request came through. */
public enum ForwardedHeader {
  /** A list of addresses. */
  X_FORWARDED_FOR("X-Forwarded-For"),
  /** The list of RFC 7239, whose elements carry "for=". */
  FORWARDED("Forwarded");

  public final String headerName;

  ForwardedHeader(String headerName) {
    this.headerName = headerName;
  }

  /** Where the list's element that ends at {@code end} is cut off from the one before; or -1. */
  public int commaBefore(String list, int end) {
    return this == FORWARDED ? lastUnquoted(',', list, end) : list.lastIndexOf(',', end - 1);
  }

  /** The address in one element of the list; empty if it has none. */
  public String addressIn(String element) {
    if (this == X_FORWARDED_FOR) {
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
