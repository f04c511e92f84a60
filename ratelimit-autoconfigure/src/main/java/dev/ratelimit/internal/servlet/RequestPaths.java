package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.LimitedRequest;
import dev.ratelimit.internal.http.Routes;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.MappingMatch;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UriUtils;

/**
 * Matches a request under both readings of its path, so that no spelling gets round a rule. Spring
 * MVC chooses a handler by the path as written. The container chooses a servlet by the path with
 * its dots and doubled slashes resolved, and so may the upstream of a gateway.
 */
final class RequestPaths {

  private static final PathContainer ROOT = PathContainer.parsePath("/");

  private RequestPaths() {}

  /** Finds the request's rules. False if the filters have nothing to do. */
  static boolean route(LimitedRequest limited, HttpServletRequest request) {
    String uri = request.getRequestURI();
    if (!Routes.isPlain(uri)) {
      return limited.route(written(request), resolved(request));
    }
    String context = request.getContextPath();
    if (isUnderMvcPrefix(request) || !uri.startsWith(context)) {
      return limited.route(written(request).value());
    }
    return limited.route(uri.length() == context.length() ? "/" : uri.substring(context.length()));
  }

  static boolean isForMvc(HttpServletRequest request) {
    String servlet = request.getHttpServletMapping().getServletName();
    // MockMvc's servlet has no name.
    return servlet == null || servlet.isEmpty() || servlet.equals("dispatcherServlet");
  }

  private static PathContainer written(HttpServletRequest request) {
    try {
      RequestPath whole =
          isForMvc(request)
              ? ServletRequestPathUtils.parse(request)
              : RequestPath.parse(request.getRequestURI(), request.getContextPath());
      PathContainer path = whole.pathWithinApplication();
      return path.value().isEmpty() ? ROOT : path;
    } catch (IllegalArgumentException malformed) {
      return resolved(request);
    }
  }

  private static boolean isUnderMvcPrefix(HttpServletRequest request) {
    return request.getHttpServletMapping().getMappingMatch() == MappingMatch.PATH
        && isForMvc(request);
  }

  private static PathContainer resolved(HttpServletRequest request) {
    String path =
        (isUnderMvcPrefix(request) ? "" : request.getServletPath())
            + Objects.requireNonNullElse(request.getPathInfo(), "");
    return path.isEmpty()
        ? ROOT
        : PathContainer.parsePath(
            UriUtils.encodePath(path, StandardCharsets.UTF_8).replace(";", "%3B"));
  }
}
