package dev.ratelimit.internal.store.redis.connection;

import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values of a reply, as either client reads them. A lone value is a list of one. */
record Reply(List<?> values) {

  static Reply of(@Nullable Object value) {
    return new Reply(value instanceof List<?> list ? list : Collections.singletonList(value));
  }

  int size() {
    return values.size();
  }

  /** Nil is the empty string. */
  String text(int index) {
    Object value = values.get(index);
    if (value instanceof byte[] bytes) {
      return new String(bytes, StandardCharsets.UTF_8);
    }
    return value == null ? "" : value.toString();
  }

  int number(int index) {
    return Integer.parseInt(text(index));
  }

  Reply list(int index) {
    return of(values.get(index));
  }

  List<String> texts() {
    return IntStream.range(0, size()).mapToObj(this::text).toList();
  }
}
