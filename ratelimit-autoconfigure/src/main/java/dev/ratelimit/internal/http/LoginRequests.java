package dev.ratelimit.internal.http;

import dev.ratelimit.internal.rule.Scope;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;

/**
 * Tells which requests may try a password. Only those are attempts under {@code failed-logins}, so
 * that pages and sessions under a rule on every path lock nobody out.
 */
final class LoginRequests {

  private static final Pattern READS_ONLY = Pattern.compile("(?i)GET|HEAD|OPTIONS");
  private static final Pattern LOGIN_SEGMENT =
      Pattern.compile("(?i)(.*[_-])?(log|sign)[_-]?(in|on)|authenticate");

  private LoginRequests() {}

  /**
   * Whether the request goes to a login form: one that the rule singles out by its path or its
   * method, or under a wider rule one whose path says so.
   */
  static boolean submitsLogin(Scope scope, String pattern, String method, PathContainer path) {
    if (!scope.methods().isEmpty() && !pattern.equals("/**")) {
      return true;
    }
    if (READS_ONLY.matcher(method).matches()) {
      return false;
    }
    List<PathContainer.Element> elements = path.elements();
    return !(pattern.contains("**") || pattern.contains("{*"))
        || (!elements.isEmpty()
            && elements.get(elements.size() - 1) instanceof PathContainer.PathSegment last
            && LOGIN_SEGMENT.matcher(last.valueToMatch()).matches());
  }

  /** Whether an Authorization header holds a password, and not a token. */
  static boolean holdsPassword(@Nullable String authorization) {
    String value = authorization == null ? "" : authorization.trim();
    return StringUtils.startsWithIgnoreCase(value, "Basic")
        || StringUtils.startsWithIgnoreCase(value, "Digest");
  }

  /** Whether an Authorization header holds Basic credentials of that user. */
  static boolean names(@Nullable String authorization, String user) {
    try {
      String encoded = String.valueOf(authorization).trim().replaceFirst("(?i)^Basic ", "");
      var credentials = new String(Base64.getDecoder().decode(encoded), StandardCharsets.UTF_8);
      return StringUtils.startsWithIgnoreCase(credentials, user + ":");
    } catch (IllegalArgumentException notBasic) {
      return false;
    }
  }
}
