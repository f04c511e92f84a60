package dev.ratelimit.it.manual;

import static dev.ratelimit.it.ManualPage.assertAdmits;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.ManualPage;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.it.StandInService;
import dev.ratelimit.testsupport.Poll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the first example of {@code docs/gateway.md}. */
@Tag("gateway")
class GatewayPageTest {

  @Test
  void limitsOrdersAndMetersTheChat() throws Exception {
    try (var shop = new StandInService();
        RunningApp gateway =
            new ManualPage("docs/gateway.md")
                .replacing("shop:8080", shop.hostAndPort())
                .withYaml(0)
                .start("spring.cloud.compatibility-verifier.enabled=false")) {
      RateLimiter limiter = gateway.bean(RateLimiter.class);
      limiter.tryAcquire("orders", "k", 99);
      assertAdmits(1, gateway, "GET", "/shop/orders/1", "X-API-Key", "k");

      gateway.get("/shop/chat", "X-API-Key", "k");
      Poll.until("it is settled", () -> limiter.peek("tokens", "k").remaining() == 100_000 - 40);
      Poll.until("its place is free", () -> limiter.peek("streams", "k").remaining() == 3);
      assertThat(shop.paths()).containsExactly("/orders/1", "/chat");
    }
  }
}
