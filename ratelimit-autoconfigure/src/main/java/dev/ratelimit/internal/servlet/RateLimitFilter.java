package dev.ratelimit.internal.servlet;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.rule.LiveRules;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.filter.RequestContextFilter;

/**
 * Limits requests by path. It stands at two places: before Spring Security for the rules that need
 * no user, so that password guessing is seen, and after every other filter for those that do.
 */
public abstract sealed class RateLimitFilter implements Filter, Ordered {

  private final Refusals refusals;
  private final String clientIdHeader;

  private RateLimitFilter(Refusals refusals, String clientIdHeader) {
    this.refusals = refusals;
    this.clientIdHeader = clientIdHeader;
  }

  /** The place before Spring Security, whose own order is given. */
  public static RateLimitFilter beforeSecurity(
      ServletInboundRequests visits, Refusals refusals, String clientIdHeader, int securityOrder) {
    return new BeforeSecurity(visits, refusals, clientIdHeader, securityOrder);
  }

  /** The place after authentication. */
  public static RateLimitFilter afterSecurity(Refusals refusals, String clientIdHeader) {
    return new AfterSecurity(refusals, clientIdHeader);
  }

  @Override
  public final void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (request instanceof HttpServletRequest httpRequest
        && response instanceof HttpServletResponse httpResponse
        && request.getDispatcherType() == DispatcherType.REQUEST
        && !isPreflight(httpRequest)) {
      limit(httpRequest, httpResponse, chain);
    } else {
      pass(request, response, chain);
    }
  }

  /** A browser's preflight has no credentials. One that has could guess passwords for free. */
  private boolean isPreflight(HttpServletRequest request) {
    return CorsUtils.isPreFlightRequest(request)
        && request.getHeader(HttpHeaders.AUTHORIZATION) == null
        && request.getHeader(HttpHeaders.COOKIE) == null
        && request.getHeader(clientIdHeader) == null;
  }

  /** Goes on with a request that is not limited. */
  void pass(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    chain.doFilter(request, response);
  }

  abstract void limit(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException;

  /** Charges this place's rules, and then goes on or refuses. */
  final void admit(
      ServletInboundRequest visit,
      HttpServletRequest request,
      HttpServletResponse response,
      FilterChain chain)
      throws IOException, ServletException {
    visit.continueWith(request, response);
    Refusal refusal =
        visit.isExempt() ? null : visit.chargePathRules(this instanceof AfterSecurity);
    if (refusal == null) {
      chain.doFilter(request, response);
    } else {
      CorsProbe.copyPermission(request, response, (probe, answer) -> pass(probe, answer, chain));
      refusals.send(request, response, refusal);
    }
  }

  private static final class BeforeSecurity extends RateLimitFilter
      implements SmartInitializingSingleton {

    private static final int BOOTS_REQUEST_CONTEXT_ORDER = -105;

    private final Filter requestContext = new RequestContextFilter();
    private final ServletInboundRequests visits;
    private final int order;
    private final boolean secured;
    private final SingletonSupplier<LiveRules.View<Routes>> routes;

    BeforeSecurity(
        ServletInboundRequests visits,
        Refusals refusals,
        String clientIdHeader,
        int securityOrder) {
      super(refusals, clientIdHeader);
      this.visits = visits;
      secured = visits.secured();
      order = Math.max(securityOrder, HIGHEST_PRECEDENCE + 1) - 1;
      // Not yet: filters are built early, and the routes ask the application's KeyResolver beans.
      routes = SingletonSupplier.of(() -> visits.rules().derive(Routes::new));
    }

    @Override
    public void afterSingletonsInstantiated() {
      routes.obtain();
    }

    @Override
    public int getOrder() {
      return order;
    }

    @Override
    void limit(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
        throws IOException, ServletException {
      LiveRules.View<Routes> view = routes.obtain();
      LiveRules.Snapshot rules = visits.rules().current();
      Routes known = rules.get(view);
      List<Routes.Match> matches = known.isEmpty() ? List.of() : RequestPaths.match(known, request);
      boolean threw = true;
      try {
        if (matches.isEmpty()) {
          chain.doFilter(request, response);
        } else {
          ServletInboundRequest visit = visits.open(request, rules);
          visit.matches = matches;
          admit(
              visit,
              request,
              visits.headers().keptExposed(request, response),
              withRequestContext(chain));
        }
        threw = false;
      } catch (ServletException | RuntimeException e) {
        // An annotated bean that was called outside Spring MVC.
        RateLimitException refused = Refusals.causeOf(e);
        if (refused == null || response.isCommitted()) {
          throw e;
        }
        super.refusals.startOver(request, response, refused.refusal());
        super.refusals.writeBody(request, response, refused.refusal());
      } finally {
        ServletInboundRequest visit = ServletInboundRequest.of(request);
        if (visit != null && visit.reservation().awaitsEnd()) {
          boolean securedPost =
              secured && !matches.isEmpty() && request.getMethod().equalsIgnoreCase("POST");
          new Settlement(visit, response, securedPost).settleWhenDone(request, threw);
        }
      }
    }

    /** {@link AuthenticationOutcomes} must find the request, even if Security was moved early. */
    private FilterChain withRequestContext(FilterChain chain) {
      return secured && order < BOOTS_REQUEST_CONTEXT_ORDER
          ? (request, response) -> requestContext.doFilter(request, response, chain)
          : chain;
    }
  }

  private static final class AfterSecurity extends RateLimitFilter {

    AfterSecurity(Refusals refusals, String clientIdHeader) {
      super(refusals, clientIdHeader);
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
      ServletInboundRequest visit = ServletInboundRequest.of(request);
      if (visit == null) {
        chain.doFilter(request, response);
      } else {
        visit.progress.reachedApplication();
        admit(visit, request, response, chain);
      }
    }
  }
}
