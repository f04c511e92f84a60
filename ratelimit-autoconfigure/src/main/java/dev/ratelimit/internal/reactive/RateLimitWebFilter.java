package dev.ratelimit.internal.reactive;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.http.Refusals;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Limits requests by path. It stands at two places: {@link BeforeSecurityWebFilter} and {@link
 * AfterSecurityWebFilter}.
 */
abstract sealed class RateLimitWebFilter implements WebFilter, Ordered
    permits BeforeSecurityWebFilter, AfterSecurityWebFilter {
  /** Where Spring Security puts its filter, with no setting to move it. */
  static final int SECURITY_ORDER = -100;

  final WebFluxLimiter limiter;
  final RefusalResponses refusals;

  RateLimitWebFilter(WebFluxLimiter limiter, RefusalResponses refusals) {
    this.limiter = limiter;
    this.refusals = refusals;
  }

  @Override
  public final Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    ServerHttpRequest request = exchange.getRequest();
    return limiter.http.isFreePreflight(request.getMethod().name(), request.getHeaders()::getFirst)
        ? chain.filter(exchange)
        : Mono.deferContextual(context -> limit(exchange, chain, context));
  }

  abstract Mono<Void> limit(ServerWebExchange exchange, WebFilterChain chain, ContextView context);

  /** Charges this place's rules. Null if none is due. */
  abstract @Nullable Admission charge(LimitedExchange limited);

  /** Goes on with an admitted request. */
  abstract Mono<Void> proceed(
      LimitedExchange limited, ServerWebExchange exchange, WebFilterChain chain);

  /** Fetches what this place's rules read, charges them, and then goes on or refuses. */
  final Mono<Void> admit(LimitedExchange limited, Inputs inputs, WebFilterChain chain) {
    return inputs.isEmpty()
        ? decide(limited, chain)
        : limited.fetch(inputs).then(Mono.defer(() -> decide(limited, chain)));
  }

  private Mono<Void> decide(LimitedExchange limited, WebFilterChain chain) {
    Admission admission = charge(limited);
    return admission == null
        ? proceed(limited, limited.exchange(), chain)
        : onceDone(admission.future(), limited, verdict -> obey(verdict, limited, chain));
  }

  private Mono<Void> obey(Verdict verdict, LimitedExchange limited, WebFilterChain chain) {
    ServerWebExchange exchange = limited.exchange();
    Refusal refusal = verdict.refusal();
    if (refusal == null) {
      limited.show(verdict.standings());
      return proceed(limited, exchange, chain);
    }
    return CorsProbe.copyPermission(exchange, chain)
        .then(Mono.defer(() -> refusals.send(limited, refusal)));
  }

  /**
   * Goes on at once if the answer is there, and else on the event loop: never on a store's thread.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // the sink takes the outcome
  static <T> Mono<Void> onceDone(
      CompletableFuture<T> answer, LimitedExchange limited, Function<T, Mono<Void>> next) {
    if (answer.isDone()) {
      return next.apply(answer.join());
    }
    return Mono.<T>create(
            sink ->
                answer.whenCompleteAsync(
                    (value, failure) -> {
                      if (failure == null) {
                        sink.success(value);
                      } else {
                        sink.error(failure);
                      }
                    },
                    limited.executor()))
        .flatMap(next);
  }

  /** Notes a failure from further down, and answers it if it is a refusal. */
  static Mono<Void> onFailure(
      Throwable failure, LimitedExchange limited, Function<RateLimitException, Mono<Void>> answer) {
    ServerHttpResponse response = limited.exchange().getResponse();
    limited.brokeOff(failure, response);
    RateLimitException refused = Refusals.causeOf(failure);
    return refused == null || response.isCommitted() ? Mono.error(failure) : answer.apply(refused);
  }
}
