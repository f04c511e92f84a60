package dev.ratelimit.internal.reactive;

import dev.ratelimit.Quotas;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.engine.EmptyReservation;
import dev.ratelimit.internal.http.CallerQuotas;
import dev.ratelimit.internal.http.HandlersReservation;
import org.springframework.core.MethodParameter;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gives a handler its {@link Reservation} and {@link Quotas}, also while limiting is disabled. */
public final class ReactiveHandlerArguments
    implements HandlerMethodArgumentResolver, WebFluxConfigurer {
  @Override
  public void configureArgumentResolvers(ArgumentResolverConfigurer resolvers) {
    resolvers.addCustomResolver(this);
  }

  @Override
  public boolean supportsParameter(MethodParameter parameter) {
    return parameter.getParameterType() == Reservation.class
        || parameter.getParameterType() == Quotas.class;
  }

  @Override
  public Mono<Object> resolveArgument(
      MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
    LimitedExchange limited = LimitedExchange.of(exchange);
    if (parameter.getParameterType() == Reservation.class) {
      return Mono.just(
          limited == null
              ? EmptyReservation.INSTANCE
              : new HandlersReservation(limited.reservation()));
    }
    return limited == null
        ? Mono.just(CallerQuotas.NONE)
        : limited.fetch(limited.inputsOfQuotas()).thenReturn(new CallerQuotas(limited));
  }
}
