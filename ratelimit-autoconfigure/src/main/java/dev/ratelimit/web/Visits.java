package dev.ratelimit.web;

import dev.ratelimit.limiter.Limiter;
import dev.ratelimit.limiter.Visit;
import dev.ratelimit.rule.Addresses;
import dev.ratelimit.rule.Rules;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * Opens and finds visits.
 *
 * @param rules the rules in force
 * @param limiter the source of ledgers
 * @param clients finds a request's address
 * @param addresses turns an address into a client
 * @param headers writes the quota headers
 * @param secured whether Spring Security authenticates requests
 */
public record Visits(
    Rules rules,
    Limiter limiter,
    ClientAddresses clients,
    Addresses addresses,
    QuotaHeaders headers,
    boolean secured)
    implements Visit.Finder {

  HttpVisit open(HttpServletRequest request, Rules.Snapshot snapshot) {
    return new HttpVisit(this, snapshot, limiter.newLedger(true), request);
  }

  @Override
  public @Nullable Visit current() {
    if (!(RequestContextHolder.getRequestAttributes()
        instanceof ServletRequestAttributes current)) {
      return null;
    }
    HttpVisit visit;
    try {
      visit = HttpVisit.of(current);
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
