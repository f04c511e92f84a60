package dev.ratelimit.internal.client;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.http.Routes;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleSet;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;

/** Finds the rules with {@code hosts} that cover a call, for every kind of client. */
public final class OutboundLimiter {

  private record HostRule(List<Destination> hosts, Routes routes) {}

  private final Engine engine;
  private final Claims claims;
  private final LiveRules rules;
  private final RateLimitClock clock;
  private final LiveRules.View<List<HostRule>> hostRules;

  public OutboundLimiter(Engine engine, Claims claims, LiveRules rules, RateLimitClock clock) {
    this.engine = engine;
    this.claims = claims;
    this.rules = rules;
    this.clock = clock;
    hostRules = rules.derive(OutboundLimiter::compile);
  }

  private static List<HostRule> compile(RuleSet rules) {
    return rules.all().stream()
        .filter(rule -> rule.scope().isOutbound())
        .map(
            rule ->
                new HostRule(
                    rule.scope().hosts().stream().map(Destination::parse).toList(),
                    new Routes(List.of(rule))))
        .toList();
  }

  /** Null if no rule covers the call. */
  @Nullable OutboundCall callTo(String method, URI uri, HttpHeaders headers) {
    List<HostRule> candidates = rules.current().get(hostRules);
    if (candidates.isEmpty()) {
      return null;
    }
    Destination called = Destination.of(uri);
    List<Claim> due = new ArrayList<>();
    OutboundCaller caller = null;
    for (HostRule candidate : candidates) {
      if (candidate.hosts().stream().anyMatch(host -> host.covers(called))) {
        PathContainer path = PathContainer.parsePath(OutboundCaller.pathOf(uri));
        for (Routes.Match match : candidate.routes().match(method, path)) {
          caller = new OutboundCaller(method, uri, called.host(), headers, match.pathVariables());
          if (match.rule().scope().holdsFor(caller)) {
            due.add(claims.ofRequest(match.rule(), caller));
          }
        }
      }
    }
    return caller == null || due.isEmpty() ? null : new OutboundCall(engine, clock, caller, due);
  }
}
