package dev.ratelimit.internal.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.LimitedRequest;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;

/**
 * Limits requests by path. It stands at two places: {@link BeforeSecurityFilter} and {@link
 * AfterSecurityFilter}.
 */
abstract sealed class RateLimitFilter implements Filter, Ordered
    permits BeforeSecurityFilter, AfterSecurityFilter {

  final HttpLimiter limiter;
  final RefusalResponses refusals;
  private final int maxFormBytes;

  RateLimitFilter(HttpLimiter limiter, RefusalResponses refusals, int maxFormBytes) {
    this.limiter = limiter;
    this.refusals = refusals;
    this.maxFormBytes = maxFormBytes;
  }

  @Override
  public final void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (request instanceof HttpServletRequest httpRequest
        && response instanceof HttpServletResponse httpResponse
        && request.getDispatcherType() == DispatcherType.REQUEST
        && !limiter.isFreePreflight(httpRequest.getMethod(), httpRequest::getHeader)) {
      limit(httpRequest, httpResponse, chain);
    } else {
      pass(request, response, chain);
    }
  }

  /** Goes on with a request that is not limited. */
  void pass(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    chain.doFilter(request, response);
  }

  abstract void limit(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException;

  /** Goes on with an admitted request. */
  static void passOn(LimitedServletRequest limited, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (limited.awaitsEnd()) {
      limited.watchWrites();
    }
    KeptBodyAttributes.passOn(limited.request(), response, chain);
  }

  /** Charges a step, waits for the verdict, and answers the request if it is refused. */
  final boolean admits(
      Function<LimitedRequest, @Nullable Admission> step,
      LimitedServletRequest limited,
      HttpServletResponse response,
      FilterChain chain)
      throws IOException {
    Admission admission = limited.charge(step, maxFormBytes);
    if (admission == null) {
      return true;
    }
    Verdict verdict = admission.join();
    Refusal refusal = verdict.refusal();
    if (refusal == null) {
      limited.show(verdict.standings());
      return true;
    }
    CorsProbe.copyPermission(
        limited.request(), response, (probe, answer) -> pass(probe, answer, chain));
    refusals.send(limited.request(), response, refusal);
    return false;
  }
}
