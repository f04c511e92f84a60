package dev.ratelimit.internal.http;

import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;

/** What all the {@link LimitedRequest requests} of an application share, on either web stack. */
public final class HttpLimiter implements SmartInitializingSingleton {

  /**
   * The settings that concern requests.
   *
   * @param clientIdHeader the header that carries an API key
   * @param quotaPath where callers are served their quotas
   * @param secured whether Spring Security authenticates requests
   */
  public record Options(
      String clientIdHeader,
      Set<HeaderStyle> headers,
      @Nullable String quotaPath,
      HealthProbes probes,
      boolean secured) {}

  final LiveRules rules;
  final Engine engine;
  final Claims claims;
  final Options options;
  private final ClientAddresses clients;
  private final QuotaHeaders headers;
  private final Function<String, @Nullable Rule> ruleByName;
  private final SingletonSupplier<LiveRules.View<Routes>> routes;

  public HttpLimiter(
      LiveRules rules, Engine engine, Claims claims, ClientAddresses clients, Options options) {
    this.rules = rules;
    this.engine = engine;
    this.claims = claims;
    this.clients = clients;
    this.options = options;
    ruleByName = name -> rules.current().rules().find(name);
    headers = new QuotaHeaders(options.headers());
    // Not yet: filters are built early, and the routes ask the application's KeyResolver beans.
    routes = SingletonSupplier.of(() -> rules.derive(HttpLimiter::routesOf));
  }

  private static Routes routesOf(RuleSet rules) {
    CrowdedPaths.reject(rules);
    return new Routes(rules);
  }

  /** Stops start-up at a wrong path pattern. */
  @Override
  public void afterSingletonsInstantiated() {
    routes.obtain();
  }

  LiveRules.View<Routes> routes() {
    return routes.obtain();
  }

  public Engine engine() {
    return engine;
  }

  public ClientAddresses clients() {
    return clients;
  }

  public QuotaHeaders headers() {
    return headers;
  }

  public boolean isSecured() {
    return options.secured();
  }

  /**
   * A browser's preflight has no credentials and no body, with which to guess passwords for free.
   */
  public boolean isFreePreflight(String method, Function<String, @Nullable String> header) {
    return method.equals("OPTIONS")
        && header.apply(HttpHeaders.ORIGIN) != null
        && header.apply(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD) != null
        && !hasCredentials(header)
        && header.apply(HttpHeaders.TRANSFER_ENCODING) == null
        && "0".equals(Objects.requireNonNullElse(header.apply(HttpHeaders.CONTENT_LENGTH), "0"));
  }

  boolean hasCredentials(Function<String, @Nullable String> header) {
    return hasToken(header) || header.apply(HttpHeaders.COOKIE) != null;
  }

  /** Whether there are credentials beyond the cookies that a browser sends unasked. */
  boolean hasToken(Function<String, @Nullable String> header) {
    return header.apply(HttpHeaders.AUTHORIZATION) != null
        || header.apply(options.clientIdHeader()) != null;
  }

  /** Sets a refusal's headers. One for a failed store has no quota headers. */
  public void writeHeaders(
      Refusal refusal, @Nullable LimitedRequest request, BiConsumer<String, String> response) {
    List<RuleDecision> refusing = new ArrayList<>(2);
    for (RuleDecision each : refusal.decisions()) {
      if (!each.decision().storeFailed() && (request == null || !request.conceals(each.rule()))) {
        QuotaHeaders.keepTighter(refusing, each);
      }
    }
    if (!refusing.isEmpty()) {
      writeHeaders(refusing, response);
    }
    response.accept(HttpHeaders.RETRY_AFTER, Long.toString(refusal.retryAfterSeconds()));
    response.accept(HttpHeaders.CACHE_CONTROL, "no-store");
  }

  void writeHeaders(List<RuleDecision> decisions, BiConsumer<String, String> response) {
    headers.write(decisions, ruleByName, response);
  }
}
