package dev.ratelimit.internal.reactive;

import dev.ratelimit.internal.http.LimitedRequest;
import dev.ratelimit.internal.http.Routes;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/**
 * Matches a request under every reading of its path, so that no spelling gets round a rule. WebFlux
 * chooses a handler by the path as written. A gateway's upstream may resolve dots, doubled slashes
 * and escapes first.
 *
 * @param basePath {@code spring.webflux.base-path}, or empty
 * @param gateway whether Spring Cloud Gateway routes requests
 */
public record RequestPaths(String basePath, boolean gateway) {
  /** Finds the request's rules. False if the filters have nothing to do. */
  boolean route(LimitedRequest limited, RequestPath path) {
    String context = path.contextPath().value();
    String within = path.pathWithinApplication().value();
    if (gateway && !context.equals(basePath)) {
      // A caller can move part of the path into X-Forwarded-Prefix, and routes match the whole.
      return limited.route(
          parsed(within),
          resolved(path, context),
          parsed(without(basePath, path.value())),
          resolved(path, basePath));
    }
    return Routes.isPlain(within)
        ? limited.route(within.isEmpty() ? "/" : within)
        : limited.route(path.pathWithinApplication(), resolved(path, context));
  }

  private static PathContainer resolved(PathContainer whole, String prefix) {
    Deque<String> kept = new ArrayDeque<>();
    for (PathContainer.Element element : whole.elements()) {
      String text = element instanceof PathContainer.PathSegment each ? each.valueToMatch() : "";
      for (String segment : StringUtils.tokenizeToStringArray(text, "/\\", false, true)) {
        if (segment.equals("..")) {
          kept.pollLast();
        } else if (!segment.equals(".")) {
          kept.add(UriUtils.encode(segment, StandardCharsets.UTF_8));
        }
      }
    }
    return parsed(without(prefix, "/" + String.join("/", kept)));
  }

  private static String without(String prefix, String path) {
    return (path + "/").startsWith(prefix + "/") ? path.substring(prefix.length()) : path;
  }

  private static PathContainer parsed(String path) {
    return PathContainer.parsePath(path.isEmpty() ? "/" : path);
  }
}
