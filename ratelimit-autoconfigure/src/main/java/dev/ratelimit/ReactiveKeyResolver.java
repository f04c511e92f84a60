package dev.ratelimit;

import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** On WebFlux, a bean that gives a request's key or tier, for {@code bean:NAME}. */
@FunctionalInterface
public interface ReactiveKeyResolver {
  /** The value, or empty for none: a key then falls back to the client's address. */
  Mono<String> resolve(ServerWebExchange exchange);

  /**
   * Whether this must run after authentication. Say no for a rule that has to see the requests that
   * Spring Security answers itself, such as form logins.
   */
  default boolean needsUser() {
    return true;
  }
}
