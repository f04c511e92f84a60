package dev.ratelimit.internal.reactive;

import dev.ratelimit.internal.engine.Admission;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Finds a request's rules, and charges those that need no user. */
public final class BeforeSecurityWebFilter extends RateLimitWebFilter {
  private final RequestPaths paths;

  public BeforeSecurityWebFilter(
      WebFluxLimiter limiter, RefusalResponses refusals, RequestPaths paths) {
    super(limiter, refusals);
    this.paths = paths;
  }

  @Override
  public int getOrder() {
    return SECURITY_ORDER - 1;
  }

  @Override
  Mono<Void> limit(ServerWebExchange exchange, WebFilterChain chain, ContextView context) {
    LimitedExchange limited = LimitedExchange.of(context);
    if (limited == null) {
      // An earlier filter has subscribed to the chain by itself, and so lost the context.
      return new LimitedExchange(limiter, exchange.getRequest(), null)
          .around(filter(exchange, chain), exchange.getResponse());
    }
    limited.continueWith(exchange, context);
    Mono<Void> served =
        !isOnManagementPort(exchange) && paths.route(limited, exchange.getRequest().getPath())
            ? admit(limited, limited.inputsOfMatches(false), chain)
            : chain.filter(exchange);
    return served.onErrorResume(
        failure ->
            onFailure(failure, limited, refused -> refusals.send(limited, refused.refusal())));
  }

  /** Unlike a servlet filter, a WebFilter is inherited by the actuator's own server. */
  private static boolean isOnManagementPort(ServerWebExchange exchange) {
    ApplicationContext server = exchange.getApplicationContext();
    return server != null && String.valueOf(server.getId()).endsWith(":management");
  }

  @Override
  @Nullable Admission charge(LimitedExchange limited) {
    return limited.chargeBeforeSecurity();
  }

  @Override
  Mono<Void> proceed(LimitedExchange limited, ServerWebExchange exchange, WebFilterChain chain) {
    return chain.filter(exchange);
  }
}
