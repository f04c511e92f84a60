package dev.ratelimit.internal.reactive;

import static dev.ratelimit.internal.http.PathReadings.resolved;
import static dev.ratelimit.internal.http.PathReadings.within;

import dev.ratelimit.internal.http.LimitedRequest;
import dev.ratelimit.internal.http.Routes;
import org.springframework.http.server.RequestPath;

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
    String inApplication = path.pathWithinApplication().value();
    if (gateway && !context.equals(basePath)) {
      // A caller can move part of the path into X-Forwarded-Prefix, and routes match the whole.
      return limited.route(
          within("", inApplication),
          resolved(path, context),
          within(basePath, path.value()),
          resolved(path, basePath));
    }
    return Routes.isPlain(inApplication)
        ? limited.route(inApplication.isEmpty() ? "/" : inApplication)
        : limited.route(path.pathWithinApplication(), resolved(path, context));
  }
}
