package dev.ratelimit.internal.servlet;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * Holds a {@link BodyKeepingRequest} in {@link RequestContextHolder}. The request that an earlier
 * filter has put there has no form once the limiter has read it.
 */
final class KeptBodyAttributes extends ServletRequestAttributes {

  private final ServletRequestAttributes outer;

  private KeptBodyAttributes(HttpServletRequest request, ServletRequestAttributes outer) {
    super(request, outer.getResponse());
    this.outer = outer;
  }

  /** Passes any request on, and for one that keeps its body stands in meanwhile. */
  static void passOn(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (!(request instanceof BodyKeepingRequest
        && RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes outer)) {
      chain.doFilter(request, response);
      return;
    }
    var inner = new KeptBodyAttributes(request, outer);
    RequestContextHolder.setRequestAttributes(inner);
    try {
      chain.doFilter(request, response);
    } finally {
      RequestContextHolder.setRequestAttributes(outer);
      inner.requestCompleted();
    }
  }

  /** A bean of the request's scope lives on for the earlier filters. */
  @Override
  public void registerDestructionCallback(String name, Runnable callback, int scope) {
    outer.registerDestructionCallback(name, callback, scope);
  }
}
