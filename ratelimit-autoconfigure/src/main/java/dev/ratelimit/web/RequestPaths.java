package dev.ratelimit.web;

import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UriUtils;

/**
 * A request's path exactly as its handler will be chosen by, so that no spelling gets round a rule.
 */
final class RequestPaths {

  private static final PathContainer ROOT = PathContainer.parsePath("/");

  private RequestPaths() {}

  static PathContainer of(HttpServletRequest request) {
    String servlet = request.getHttpServletMapping().getServletName();
    // MockMvc's servlet has no name.
    if (servlet == null || servlet.isEmpty() || servlet.equals("dispatcherServlet")) {
      try {
        PathContainer path = ServletRequestPathUtils.parse(request).pathWithinApplication();
        return path.value().isEmpty() ? ROOT : path;
      } catch (IllegalArgumentException malformed) {
        return containersPath(request);
      }
    }
    return containersPath(request);
  }

  /** Other servlets are chosen by the path that the container has decoded and normalised. */
  private static PathContainer containersPath(HttpServletRequest request) {
    String path = request.getServletPath() + Objects.requireNonNullElse(request.getPathInfo(), "");
    return PathContainer.parsePath(
        UriUtils.encodePath(path, StandardCharsets.UTF_8).replace(";", "%3B"));
  }
}
