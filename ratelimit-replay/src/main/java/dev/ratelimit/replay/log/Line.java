package dev.ratelimit.replay.log;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A line of a log, cut into values under the log's own names. */
record Line(List<String> names, List<String> values) {

  Line() {
    this(new ArrayList<>(), new ArrayList<>());
  }

  void add(String name, @Nullable String value) {
    if (value != null) {
      names.add(name);
      values.add(value);
    }
  }

  /** Null where the log leaves it empty, or writes a sign for that. */
  @Nullable String value(int index) {
    String value = index < values.size() ? trimmed(values.get(index)) : "";
    return value.isEmpty() || value.equals("-") || value.equals("REDACTED") ? null : value;
  }

  /** Without the spaces, NULs and byte order marks that nobody sees at its ends. */
  static String trimmed(String text) {
    int start = 0;
    int end = text.length();
    while (start < end && isInvisible(text.charAt(start))) {
      start++;
    }
    while (start < end && isInvisible(text.charAt(end - 1))) {
      end--;
    }
    return text.substring(start, end);
  }

  private static boolean isInvisible(char c) {
    return c <= ' ' || Character.isSpaceChar(c) || Character.getType(c) == Character.FORMAT;
  }
}
