package dev.ratelimit.internal.ops;

import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.engine.Administration;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Overrides;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleSummary;
import dev.ratelimit.internal.store.StoreHealth;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;

/**
 * Lists the rules, and reads, resets and overrides a key. No answer repeats the key.
 *
 * <p>Boot 4 knows an optional parameter by JSpecify's annotation, and Boot 3 by Spring's.
 */
@Endpoint(id = "ratelimit", defaultAccess = Access.READ_ONLY)
@SuppressWarnings({"deprecation", "MultipleNullnessAnnotations"})
public final class RateLimitEndpoint {

  private static final String UNLIMITED = "unlimited";
  private static final int USUAL_PAGE = 100;

  private final Engine engine;
  private final Administration administration;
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
    administration = new Administration(engine);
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
        rules.get().stream().map(this::summaryOf).toList());
  }

  private Map<String, Object> summaryOf(Rule rule) {
    Map<String, Object> summary = RuleSummary.of(rule);
    long paused = engine.overrides().pausedMillis(rule);
    if (paused > 0) {
      summary.put("pausedFor", Duration.ofMillis(paused).toString());
    }
    summary.put(
        "mostRefused",
        engine.mostRefused().of(rule).stream()
            .map(each -> Map.of("key", each.key(), "id", each.id(), "refusals", each.refusals()))
            .toList());
    return summary;
  }

  @ReadOperation
  public WebEndpointResponse<Map<String, Object>> read(
      @Selector String rule,
      @org.springframework.lang.Nullable @Nullable String key,
      @org.springframework.lang.Nullable @Nullable String tier) {
    Rule found = findForKey(rule, key);
    if (found == null) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    Decision decision =
        engine
            .peek(
                tier == null
                    ? claims.ofKey(found, typed(key), found.cost().fixed())
                    : claims.ofKeyInTier(found, typed(key), tier))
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
    LimitOverride override = engine.overrides().find(found, claims.keyFor(found, typed(key)));
    if (override != null) {
      state.put("override", shown(override));
    }
    return new WebEndpointResponse<>(state);
  }

  private static Map<String, Object> shown(LimitOverride override) {
    Map<String, Object> shown = new LinkedHashMap<>();
    shown.put("id", override.id());
    shown.put(
        "limit", override.limit() == Limit.UNLIMITED.permits() ? UNLIMITED : override.limit());
    shown.put("since", override.since().toString());
    if (override.until() != null) {
      shown.put("until", override.until().toString());
    }
    return shown;
  }

  /** Serves {@code RULE/overrides}. */
  @ReadOperation
  public WebEndpointResponse<Map<String, Object>> overrides(
      @Selector String rule,
      @Selector String part,
      @org.springframework.lang.Nullable @Nullable String after,
      @org.springframework.lang.Nullable @Nullable Integer size) {
    Rule found = find(rule);
    if (found == null || !part.equals("overrides")) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    int most = Objects.requireNonNullElse(size, USUAL_PAGE);
    return answer(
        () -> {
          List<LimitOverride> page = engine.overrides().list(found, after, most);
          Object listed = page.stream().map(RateLimitEndpoint::shown).toList();
          return page.size() < most
              ? Map.of("overrides", listed)
              : Map.of("overrides", listed, "next", page.get(most - 1).id());
        });
  }

  /** Sets or, with no limit, removes the override of a key or an id. Or pauses the whole rule. */
  @WriteOperation
  public WebEndpointResponse<Map<String, Object>> override(
      @Selector String rule,
      @org.springframework.lang.Nullable @Nullable String key,
      @org.springframework.lang.Nullable @Nullable String id,
      @org.springframework.lang.Nullable @Nullable String limit,
      @org.springframework.lang.Nullable @Nullable String duration,
      @org.springframework.lang.Nullable @Nullable String pause) {
    Rule found = find(rule);
    if (found == null) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    return answer(
        () -> {
          if (pause != null) {
            Assert.isTrue(
                Stream.of(key, id, limit, duration).allMatch(Objects::isNull),
                "A pause is for the whole rule, and stands alone");
            administration.pause(found, timeOf(pause));
          } else if (limit == null) {
            administration.removeOverride(found, idOf(found, key, id));
          } else {
            Duration time = duration == null ? null : timeOf(duration);
            administration.override(found, idOf(found, key, id), limitOf(limit), time);
          }
          boolean shared = found.placement().overrides().isShared();
          return Map.of(
              "rule", found.name(), "appliesTo", shared ? "all instances" : "this instance");
        });
  }

  private String idOf(Rule rule, @Nullable String key, @Nullable String id) {
    Assert.isTrue(key == null || id == null, "Give a key or an id, and not both");
    return id != null ? id : Overrides.idOf(claims.keyFor(rule, typed(key)));
  }

  /** A pasted key often brings a space along. */
  private static @Nullable String typed(@Nullable String key) {
    return key == null ? null : key.strip();
  }

  private static long limitOf(String text) {
    if (text.strip().equalsIgnoreCase(UNLIMITED)) {
      return Limit.UNLIMITED.permits();
    }
    Assert.isTrue(
        text.strip().matches("\\d{1,18}"), "A limit is a whole number from 0, or unlimited");
    return Long.parseLong(text.strip());
  }

  private static Duration timeOf(String text) {
    String forms = "A duration is a whole number with ms, s, m, h or d, such as 1h";
    // Somebody who writes 1M may mean a month.
    Assert.isTrue(!text.strip().matches("\\d+M"), forms);
    try {
      return DurationStyle.detectAndParse(text.strip(), ChronoUnit.SECONDS);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(forms, e);
    }
  }

  /** A mistake is told in the body, since Boot's error page leaves the message out. */
  private static WebEndpointResponse<Map<String, Object>> answer(
      Supplier<Map<String, Object>> work) {
    try {
      return new WebEndpointResponse<>(work.get());
    } catch (IllegalArgumentException mistake) {
      return new WebEndpointResponse<>(
          Map.of("error", String.valueOf(mistake.getMessage())),
          WebEndpointResponse.STATUS_BAD_REQUEST);
    } catch (RateLimiterUnavailableException e) {
      return new WebEndpointResponse<>(
          Map.of("error", "The store did not confirm the change. The log says why"),
          WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    }
  }

  @DeleteOperation
  public WebEndpointResponse<Void> reset(
      @Selector String rule, @org.springframework.lang.Nullable @Nullable String key) {
    Rule found = findForKey(rule, key);
    if (found == null) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    try {
      administration.reset(found, claims.keyFor(found, typed(key)));
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT);
    } catch (RateLimiterUnavailableException e) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    }
  }

  private @Nullable Rule find(String name) {
    return new RuleSet(rules.get()).find(name);
  }

  private @Nullable Rule findForKey(String name, @Nullable String key) {
    Rule rule = find(name);
    if (rule != null && key == null && !rule.key().isGlobal()) {
      String problem = "Add ?key= with a value of " + rule.key();
      throw new InvalidEndpointRequestException(problem, problem);
    }
    return rule;
  }
}
