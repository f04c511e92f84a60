package dev.ratelimit.it.slice;

import dev.ratelimit.ReactiveKeyResolver;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

@Component("tenant")
class Tenant implements ReactiveKeyResolver {
  @Override
  public Mono<String> resolve(ServerWebExchange exchange) {
    return Mono.just("acme");
  }
}
