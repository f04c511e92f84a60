package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.CallerQuotas;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.LimitedRequest;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpHeaders;

/** Behind every other filter, charges the rules that need the user, and serves the quota path. */
public final class AfterSecurityFilter extends RateLimitFilter {

  public AfterSecurityFilter(HttpLimiter limiter, RefusalResponses refusals, int maxFormBytes) {
    super(limiter, refusals, maxFormBytes);
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  @Override
  void pass(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (!CorsProbe.wouldReachHandler(request)) {
      chain.doFilter(request, response);
    }
  }

  @Override
  void limit(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    LimitedServletRequest limited = LimitedServletRequest.of(request);
    if (limited == null) {
      chain.doFilter(request, response);
      // The handler's annotation may have made it a login attempt.
      limited = LimitedServletRequest.of(request);
      if (limited != null) {
        limited.leftApplication();
      }
      return;
    }
    limited.continueWith(request, response);
    if (!admits(LimitedRequest::chargeAfterSecurity, limited, response, chain)) {
      return;
    }
    if (limited.asksForQuotas()) {
      CorsProbe.copyPermission(request, response, (probe, answer) -> pass(probe, answer, chain));
      response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
      RefusalResponses.write(new CallerQuotas(limited).json().join(), response);
    } else {
      passOn(limited, response, chain);
      limited.leftApplication();
    }
  }
}
