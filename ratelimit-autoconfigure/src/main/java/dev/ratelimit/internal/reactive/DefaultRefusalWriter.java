package dev.ratelimit.internal.reactive;

import dev.ratelimit.ReactiveRefusalWriter;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.http.RefusalPage;
import dev.ratelimit.internal.http.Refusals;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gives a browser a page, and any other client problem JSON. */
public final class DefaultRefusalWriter implements ReactiveRefusalWriter {
  @Override
  public Mono<Void> write(ServerWebExchange exchange, Refusal refusal) {
    ServerHttpRequest request = exchange.getRequest();
    HttpHeaders headers = request.getHeaders();
    return RefusalResponses.write(
        RefusalPage.isPreferred(headers.getFirst(HttpHeaders.ACCEPT))
            ? RefusalPage.of(refusal, headers::getFirst, request.getPath().contextPath().value())
            : Refusals.problem(refusal),
        exchange.getResponse());
  }
}
