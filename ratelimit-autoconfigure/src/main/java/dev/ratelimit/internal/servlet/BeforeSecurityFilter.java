package dev.ratelimit.internal.servlet;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.LimitedRequest;
import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.filter.RequestContextFilter;

/** Finds a request's rules, charges those that need no user, and sees the request to its end. */
public final class BeforeSecurityFilter extends RateLimitFilter implements AutoCloseable {

  private static final int BOOTS_REQUEST_CONTEXT_ORDER = -105;

  private final Filter requestContext = new RequestContextFilter();
  private final AsyncRequests asyncRequests = new AsyncRequests();
  private final int order;

  public BeforeSecurityFilter(
      HttpLimiter limiter, RefusalResponses refusals, int maxFormBytes, int securityOrder) {
    super(limiter, refusals, maxFormBytes);
    order = Math.max(securityOrder, HIGHEST_PRECEDENCE + 1) - 1;
  }

  @Override
  public int getOrder() {
    return order;
  }

  @Override
  void limit(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    var limited = new LimitedServletRequest(limiter, request);
    boolean routed = RequestPaths.route(limited, request);
    try {
      if (routed) {
        admit(
            limited,
            request,
            ExposingResponse.of(request, response, limiter.headers()),
            withRequestContext(chain));
      } else {
        chain.doFilter(request, response);
      }
    } catch (IOException | ServletException | RuntimeException | Error e) {
      LimitedServletRequest failed = LimitedServletRequest.of(request);
      if (failed != null) {
        failed.brokeOff(e, response);
      }
      // An annotated bean that was called outside Spring MVC.
      RateLimitException refused = Refusals.causeOf(e);
      if (refused == null || response.isCommitted()) {
        throw e;
      }
      refusals.replaceResponse(request, response, refused.refusal());
    } finally {
      // With no rule on the path, an annotation may still have charged the request.
      endWhenComplete(routed ? limited : LimitedServletRequest.of(request), request, response);
    }
  }

  private void admit(
      LimitedServletRequest limited,
      HttpServletRequest request,
      HttpServletResponse response,
      FilterChain chain)
      throws IOException, ServletException {
    limited.attach();
    limited.continueWith(request, response);
    if (admits(LimitedRequest::chargeBeforeSecurity, limited, response, chain)) {
      passOn(limited, response, chain);
    }
  }

  private void endWhenComplete(
      @Nullable LimitedServletRequest limited,
      HttpServletRequest request,
      HttpServletResponse response) {
    if (limited == null || !limited.awaitsEnd()) {
      return;
    }
    if (request.isAsyncStarted()) {
      asyncRequests.watch(limited, request.getAsyncContext(), response);
    } else {
      limited.end(response.getStatus(), response);
    }
  }

  /** {@link AuthenticationListener} must find the request, even if Security was moved early. */
  private FilterChain withRequestContext(FilterChain chain) {
    return limiter.isSecured() && order < BOOTS_REQUEST_CONTEXT_ORDER
        ? (request, response) -> requestContext.doFilter(request, response, chain)
        : chain;
  }

  @Override
  public void close() {
    asyncRequests.close();
  }
}
