package dev.ratelimit;

import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** On WebFlux, a bean that replaces the body of refusals, for paths and the annotation alike. */
@FunctionalInterface
public interface ReactiveRefusalWriter {
  /** Writes the body. The status (429 or 503) and the headers are already set. */
  Mono<Void> write(ServerWebExchange exchange, Refusal refusal);
}
