package dev.ratelimit.internal.client;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** Limits a WebClient, and holds no thread. Each subscription is a call, so a retry pays again. */
public final class LimitingExchangeFilter implements ExchangeFilterFunction {
  private final Supplier<OutboundLimiter> limiter;

  public LimitingExchangeFilter(Supplier<OutboundLimiter> limiter) {
    this.limiter = limiter;
  }

  /** A client that is customized twice is still charged once. */
  public void addTo(List<ExchangeFilterFunction> filters) {
    if (filters.stream().noneMatch(LimitingExchangeFilter.class::isInstance)) {
      filters.add(this);
    }
  }

  @Override
  public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
    return Mono.defer(
        () -> {
          OutboundCall call =
              limiter.get().callTo(request.method().name(), request.url(), request.headers());
          return call == null ? next.exchange(request) : limited(call, request, next);
        });
  }

  private static Mono<ClientResponse> limited(
      OutboundCall call, ClientRequest request, ExchangeFunction next) {
    var sent = new AtomicBoolean();
    var reading = new AtomicBoolean();
    return Mono.fromFuture(call::turn)
        .flatMap(
            admitted -> {
              sent.set(true);
              return next.exchange(request);
            })
        .map(
            response ->
                call.answered(response.statusCode().value(), response.headers().asHttpHeaders())
                    ? endingWithBody(response, call, reading)
                    : response)
        .switchIfEmpty(Mono.fromRunnable(call::failed))
        .doOnError(failure -> call.failed())
        .doOnCancel(
            () -> {
              if (!sent.get()) {
                call.abandon();
              } else if (!reading.get()) {
                call.end();
              }
            });
  }

  /** The permit is back before the caller hears of the end, so that its next call finds it. */
  private static ClientResponse endingWithBody(
      ClientResponse response, OutboundCall call, AtomicBoolean reading) {
    return response
        .mutate()
        .body(
            body ->
                body.doFirst(() -> reading.set(true))
                    .doOnTerminate(call::end)
                    .doOnCancel(call::end))
        .build();
  }
}
