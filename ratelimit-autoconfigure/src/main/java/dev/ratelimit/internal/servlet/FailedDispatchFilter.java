package dev.ratelimit.internal.servlet;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/**
 * Ends a request whose asynchronous dispatch throws. If the response has begun, Jetty drops the
 * connection and tells no listener, so a permit in flight would never return.
 */
public final class FailedDispatchFilter implements Filter {

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    try {
      chain.doFilter(request, response);
    } catch (IOException | ServletException | RuntimeException | Error e) {
      LimitedServletRequest limited = LimitedServletRequest.of(request);
      if (limited != null && response instanceof HttpServletResponse broken) {
        limited.endBrokenOff(e, broken);
      }
      throw e;
    }
  }
}
