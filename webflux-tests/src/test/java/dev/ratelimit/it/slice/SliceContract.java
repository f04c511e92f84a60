package dev.ratelimit.it.slice;

import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.web.reactive.server.WebTestClient;

/** A user's own slice test of an application that is configured for Redis. */
@TestPropertySource(
    properties = {
      "ratelimit.store=redis",
      "ratelimit.failure-policy=closed",
      "ratelimit.rules.api.paths=/orders",
      "ratelimit.rules.api.key=bean:tenant",
      "ratelimit.rules.api.limit=1",
      "ratelimit.rules.api.window=1m",
      "ratelimit.rules.address.paths=/open",
      "ratelimit.rules.address.limit=1",
      "ratelimit.rules.address.window=1m"
    })
@Import({SettableClock.class, SliceContract.OpenToAll.class})
abstract class SliceContract {
  @Autowired WebTestClient client;
  @Autowired SettableClock clock;

  @EnableWebFluxSecurity
  static class OpenToAll {
    @Bean
    SecurityWebFilterChain chain(ServerHttpSecurity http) {
      return http.build();
    }
  }

  private WebTestClient.ResponseSpec get(String path) {
    return client.get().uri(path).exchange();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/orders", "/open", "/reports"})
  void limitsAsTheServerDoes(String path) {
    get(path).expectStatus().isOk().expectHeader().valueEquals("X-RateLimit-Remaining", "0");
    get(path)
        .expectStatus()
        .isEqualTo(429)
        .expectHeader()
        .valueEquals("Retry-After", "60")
        .expectHeader()
        .contentType("application/problem+json");
    clock.advance(Duration.ofMinutes(1));
    get(path).expectStatus().isOk();
  }
}
