package dev.ratelimit.internal.reactive;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.http.CallerQuotas;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Behind every other filter, charges the rules that need the user, and serves the quota path. */
public final class AfterSecurityWebFilter extends RateLimitWebFilter {
  private final ExceptionHandlers handlers;

  public AfterSecurityWebFilter(
      WebFluxLimiter limiter, RefusalResponses refusals, ExceptionHandlers handlers) {
    super(limiter, refusals);
    this.handlers = handlers;
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  @Override
  Mono<Void> limit(ServerWebExchange exchange, WebFilterChain chain, ContextView context) {
    LimitedExchange limited = LimitedExchange.of(exchange);
    if (limited == null) {
      return chain.filter(exchange);
    }
    limited.continueWith(exchange, context);
    Inputs inputs = limited.inputsOfMatches(true);
    return admit(
            limited, limited.asksForQuotas() ? inputs.and(limited.inputsOfQuotas()) : inputs, chain)
        .onErrorResume(failure -> onFailure(failure, limited, refused -> answer(limited, refused)));
  }

  private Mono<Void> answer(LimitedExchange limited, RateLimitException refused) {
    refusals.startOver(limited, refused.refusal());
    return handlers.handle(
        limited.exchange(),
        refused,
        () -> refusals.writeBody(limited.exchange(), refused.refusal()));
  }

  @Override
  @Nullable Admission charge(LimitedExchange limited) {
    return limited.chargeAfterSecurity();
  }

  @Override
  Mono<Void> proceed(LimitedExchange limited, ServerWebExchange exchange, WebFilterChain chain) {
    if (limited.asksForQuotas()) {
      return CorsProbe.copyPermission(exchange, chain).then(Mono.defer(() -> sendQuotas(limited)));
    }
    // Asked afterwards, since the handler's annotation may make the request an attempt.
    return chain.filter(exchange).then(Mono.defer(() -> leaveApplication(limited)));
  }

  private static Mono<Void> leaveApplication(LimitedExchange limited) {
    return limited.isLoginAttempt()
        ? limited.fetchUser().then(Mono.fromRunnable(limited::leftApplication))
        : Mono.empty();
  }

  private static Mono<Void> sendQuotas(LimitedExchange limited) {
    ServerHttpResponse response = limited.exchange().getResponse();
    response.getHeaders().set(HttpHeaders.CACHE_CONTROL, "no-store");
    return onceDone(
        new CallerQuotas(limited).json(), limited, body -> RefusalResponses.write(body, response));
  }
}
