package dev.ratelimit.internal.ops;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleSummary;
import dev.ratelimit.internal.store.StoreHealth;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * Lists the rules, reads a key and resets one. No answer repeats the key.
 *
 * <p>Boot 4 knows an optional parameter by JSpecify's annotation, and Boot 3 by Spring's.
 */
@Endpoint(id = "ratelimit", defaultAccess = Access.READ_ONLY)
@SuppressWarnings({"deprecation", "MultipleNullnessAnnotations"})
public final class RateLimitEndpoint {

  private final Engine engine;
  private final Claims claims;
  private final Supplier<List<Rule>> rules;
  private final String storeName;
  private final StoreHealth health;

  /** {@code rules} gives the configured rules and those that annotations define. */
  public RateLimitEndpoint(
      Engine engine,
      Claims claims,
      Supplier<List<Rule>> rules,
      String storeName,
      StoreHealth health) {
    this.engine = engine;
    this.claims = claims;
    this.rules = rules;
    this.storeName = storeName;
    this.health = health;
  }

  @ReadOperation
  public Map<String, Object> rules() {
    return Map.of(
        "store",
        Map.of("type", storeName, "status", health.isUp() ? "UP" : "DOWN"),
        "rules",
        rules.get().stream().map(RuleSummary::of).toList());
  }

  @ReadOperation
  public WebEndpointResponse<Map<String, Object>> read(
      @Selector String rule,
      @org.springframework.lang.Nullable @Nullable String key,
      @org.springframework.lang.Nullable @Nullable String tier) {
    Rule found = find(rule, key);
    if (found == null) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    Decision decision =
        engine
            .peek(
                tier == null
                    ? claims.ofKey(found, key, found.cost().fixed())
                    : claims.ofKeyInTier(found, key, tier))
            .join();
    if (decision.storeFailed()) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    }
    Map<String, Object> state = new LinkedHashMap<>();
    state.put("rule", found.name());
    state.put("status", Names.of(decision.status()));
    state.put("allowed", decision.allowed() || found.isShadow());
    if (decision.status() != Decision.Status.UNLIMITED) {
      state.put("limit", decision.limit());
      state.put("remaining", decision.remaining());
      state.put("retryAfter", decision.retryAfter().toString());
      state.put("resetAfter", decision.resetAfter().toString());
    }
    return new WebEndpointResponse<>(state);
  }

  @DeleteOperation
  public WebEndpointResponse<Void> reset(
      @Selector String rule, @org.springframework.lang.Nullable @Nullable String key) {
    Rule found = find(rule, key);
    if (found == null) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    try {
      engine.reset(found, claims.keyFor(found, key));
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT);
    } catch (RateLimiterUnavailableException e) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    }
  }

  private @Nullable Rule find(String name, @Nullable String key) {
    Rule rule = new RuleSet(rules.get()).find(name);
    if (rule != null && key == null && !rule.key().isGlobal()) {
      String problem = "Add ?key= with a value of " + rule.key();
      throw new InvalidEndpointRequestException(problem, problem);
    }
    return rule;
  }
}
