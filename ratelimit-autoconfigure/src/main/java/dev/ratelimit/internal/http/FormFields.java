package dev.ratelimit.internal.http;

import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/** Reads a query or a URL-encoded form without the server, which would use up the body. */
public final class FormFields {

  /** No more than these are read. */
  public static final int MAX_FIELDS = 10_000;

  private FormFields() {}

  /** The values by name, in their order. A field with a malformed escape is left out. */
  public static Map<String, List<String>> parse(@Nullable String text, Charset charset) {
    Map<String, List<String>> fields = new LinkedHashMap<>();
    var pairs = new StringTokenizer(text == null ? "" : text, "&");
    for (int count = 0; count < MAX_FIELDS && pairs.hasMoreTokens(); count++) {
      String[] pair = pairs.nextToken().split("=", 2);
      String name = decoded(pair[0], charset);
      String value = pair.length == 2 ? decoded(pair[1], charset) : "";
      if (name != null && value != null) {
        fields.computeIfAbsent(name, first -> new ArrayList<>(1)).add(value);
      }
    }
    return fields;
  }

  private static @Nullable String decoded(String text, Charset charset) {
    try {
      return URLDecoder.decode(text, charset);
    } catch (IllegalArgumentException malformed) {
      return null;
    }
  }
}
