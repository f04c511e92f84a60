package dev.ratelimit.internal.http;

import dev.ratelimit.Decision;
import dev.ratelimit.Quotas;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.SingleSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A caller's own quotas, as the quota path and a handler's argument show them. */
public record CallerQuotas(LimitedRequest request) implements Quotas {
  /** While limiting is disabled. */
  public static final Quotas NONE = () -> CompletableFuture.completedFuture(Map.of());

  /** Leaves out what is no quota of the caller's, or has a key that only another path can tell. */
  public static boolean lists(Rule rule) {
    return !rule.isShadow()
        && !rule.count().expectsRefunds()
        && !rule.key().isGlobal()
        && !rule.scope().isOutbound()
        && rule.reads(SingleSource.Kind.PATH).isEmpty();
  }

  @Override
  public CompletableFuture<Map<String, Decision>> peekAsync() {
    CompletableFuture<Map<String, Decision>> quotas = ask();
    // What the application does next may block, so it must not run on a store's thread.
    return quotas.isDone()
        ? quotas
        : quotas.thenApplyAsync(Function.identity(), request.limiter.engine.callbacks());
  }

  private CompletableFuture<Map<String, Decision>> ask() {
    Map<String, CompletableFuture<Decision>> asked = new LinkedHashMap<>();
    for (Rule rule : request.isExempt() ? List.<Rule>of() : request.rules().rules().all()) {
      if (lists(rule)) {
        Claim claim = request.limiter.claims.ofRequest(rule, request);
        asked.put(rule.name(), request.limiter.engine.peek(claim.withCost(1)));
      }
    }
    return CompletableFuture.allOf(asked.values().toArray(CompletableFuture<?>[]::new))
        .thenApply(
            done -> {
              Map<String, Decision> quotas = new LinkedHashMap<>();
              asked.forEach((rule, decision) -> quotas.put(rule, decision.join()));
              quotas
                  .values()
                  .removeIf(
                      each -> each.storeFailed() || each.status() == Decision.Status.UNLIMITED);
              return quotas;
            });
  }

  /** The answer of the quota path, which no cache may keep. Rule names need no escaping. */
  public CompletableFuture<Body> json() {
    return ask()
        .thenApply(
            quotas -> {
              var json = new StringJoiner(",", "{\"rules\":{", "}}");
              quotas.forEach((rule, quota) -> json.add("\"" + rule + "\":" + json(quota)));
              return new Body("application/json", json.toString());
            });
  }

  private static String json(Decision quota) {
    return "{\"limit\":"
        + quota.limit()
        + ",\"remaining\":"
        + quota.remaining()
        + ",\"reset\":"
        + QuotaHeaders.resetSecond(quota)
        + "}";
  }
}
