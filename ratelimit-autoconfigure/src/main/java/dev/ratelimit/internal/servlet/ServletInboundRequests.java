package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Addresses;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * Opens and finds visits.
 *
 * @param rules the rules in force
 * @param engine decides
 * @param claims turns rules into claims
 * @param clients finds a request's address
 * @param addresses turns an address into a client
 * @param headers writes the quota headers
 * @param secured whether Spring Security authenticates requests
 */
public record ServletInboundRequests(
    LiveRules rules,
    Engine engine,
    Claims claims,
    ClientAddresses clients,
    Addresses addresses,
    QuotaHeaders headers,
    boolean secured)
    implements InboundRequest.Finder {

  ServletInboundRequest open(HttpServletRequest request, LiveRules.Snapshot snapshot) {
    return new ServletInboundRequest(this, snapshot, engine.open(true), request);
  }

  @Override
  public @Nullable InboundRequest current() {
    if (!(RequestContextHolder.getRequestAttributes()
        instanceof ServletRequestAttributes current)) {
      return null;
    }
    ServletInboundRequest visit;
    try {
      visit = ServletInboundRequest.of(current);
    } catch (IllegalStateException finished) {
      // A TaskDecorator has carried the attributes past the end of their request.
      return null;
    }
    if (visit == null) {
      visit = open(current.getRequest(), rules.current());
    }
    visit.resume(current.getRequest(), current.getResponse());
    return visit;
  }
}
