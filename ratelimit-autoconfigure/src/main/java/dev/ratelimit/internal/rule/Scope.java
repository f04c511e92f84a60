package dev.ratelimit.internal.rule;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a rule applies to.
 *
 * @param paths Spring path patterns; with none, the rule serves the annotation and the API only
 * @param excludePaths patterns that are left out
 * @param methods HTTP methods in upper case; none means all
 * @param hosts for a rule on the application's own calls, where they go, in lower case
 * @param when a further condition, which also holds for the annotation
 */
public record Scope(
    List<String> paths,
    List<String> excludePaths,
    Set<String> methods,
    List<String> hosts,
    @Nullable Formula when) {

  /** Whether the rule limits the application's own calls, and never inbound requests. */
  public boolean isOutbound() {
    return !hosts.isEmpty();
  }

  /** HEAD runs GET handlers, so a GET rule covers it. Spring may read "post" as POST. */
  public boolean coversMethod(String method) {
    if (methods.isEmpty() || methods.contains(method)) {
      return true;
    }
    String upperCase = method.toUpperCase(Locale.ROOT);
    return methods.contains(upperCase) || (upperCase.equals("HEAD") && methods.contains("GET"));
  }

  /** Only a plain "false" lets a request off: a condition that throws does not. */
  public boolean holdsFor(Caller caller) {
    if (when == null) {
      return true;
    }
    Object value = when.evaluate(name -> caller.request());
    if (value != null && !(value instanceof Boolean)) {
      when.complain("gave neither true nor false");
    }
    return !Boolean.FALSE.equals(value);
  }
}
