package dev.ratelimit.internal.reactive;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.http.HttpHeaders;

/** Spring 7 changed the signatures of HttpHeaders' own methods for these, and 6 must link too. */
final class Headers {
  private Headers() {}

  static List<String> all(HttpHeaders headers, String name) {
    List<String> all = new ArrayList<>(1);
    headers.forEach(
        (each, values) -> {
          // Some servers list a header once for each spelling, with all its values each time.
          if (all.isEmpty() && each.equalsIgnoreCase(name)) {
            all.addAll(values);
          }
        });
    return all;
  }

  static void removeIf(HttpHeaders headers, Predicate<String> name) {
    headers.headerSet().removeIf(header -> name.test(header.getKey()));
  }
}
