package dev.ratelimit.sample.playground;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Tells the page when a request reached the limiter, which can be well after it was sent. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
class ArrivalStamp extends OncePerRequestFilter {

  @Override
  protected void doFilterInternal(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    if (request.getServletPath().startsWith("/playground/")) {
      response.setHeader("X-Arrived", Long.toString(System.currentTimeMillis()));
    }
    chain.doFilter(request, response);
  }
}
