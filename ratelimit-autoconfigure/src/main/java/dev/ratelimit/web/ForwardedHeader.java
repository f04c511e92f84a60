package dev.ratelimit.web;

import org.springframework.util.StringUtils;

/** The header in which proxies list the addresses that a request came through. */
public enum ForwardedHeader {
  /** A list of addresses. */
  X_FORWARDED_FOR("X-Forwarded-For"),
  /** The list of RFC 7239, whose elements carry "for=". */
  FORWARDED("Forwarded");

  final String headerName;

  ForwardedHeader(String headerName) {
    this.headerName = headerName;
  }

  /** The address in one element of the list; empty if it has none. */
  String addressIn(String element) {
    if (this == X_FORWARDED_FOR) {
      return element.strip();
    }
    for (String pair : StringUtils.tokenizeToStringArray(element, ";")) {
      if (pair.regionMatches(true, 0, "for=", 0, 4)) {
        return pair.substring(4).replace("\"", "");
      }
    }
    return "";
  }
}
