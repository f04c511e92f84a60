package dev.ratelimit.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.internal.rule.Caller;
import dev.ratelimit.replay.log.Request;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Answers a rule's questions from a line of the log.
 *
 * @param unknown collects what was asked for and is not in the line
 */
record LoggedCaller(
    String address,
    Request.@Nullable Http http,
    Map<String, String> pathVariables,
    Set<String> unknown)
    implements Caller {

  private @Nullable String told(@Nullable String value, String what) {
    if (value == null) {
      unknown.add(what);
    }
    return value;
  }

  @Override
  public @Nullable String user() {
    return told(http == null ? null : http.user(), "user");
  }

  @Override
  public boolean hasRole(String role) {
    unknown.add("role");
    return false;
  }

  @Override
  public @Nullable String header(String name) {
    String value = http == null ? null : http.headers().get(name.toLowerCase(Locale.ROOT));
    return told(value, "header " + name);
  }

  @Override
  public @Nullable String parameter(String name) {
    String query = http == null ? null : http.query();
    for (String pair : StringUtils.delimitedListToStringArray(query, "&")) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2 && name.equals(decoded(parts[0]))) {
        return decoded(parts[1]);
      }
    }
    return told(null, "parameter " + name);
  }

  private static @Nullable String decoded(String text) {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException brokenEscape) {
      return null;
    }
  }

  @Override
  public @Nullable String cookie(String name) {
    return told(null, "cookie " + name);
  }

  @Override
  public @Nullable String pathVariable(String name) {
    return told(pathVariables.get(name), "path variable " + name);
  }

  @Override
  public @Nullable String resolve(Object resolver) {
    return told(null, "answer from the KeyResolver bean");
  }

  @Override
  public Object request() {
    unknown.add("request for the expression to read");
    throw new IllegalStateException("A replay evaluates no expressions");
  }
}
