package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.it.RunningApp;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

class PartnerLimitTest {

  @RestController
  static class Shop {
    private final RestClient partner;

    Shop(RestClient.Builder builder) {
      partner = builder.build();
    }

    @GetMapping("/shop")
    String shop(@RequestHeader("Host") String host) {
      return partner.get().uri("http://" + host + "/partner").retrieve().body(String.class);
    }

    @ExceptionHandler(RateLimitExceededException.class)
    ResponseEntity<String> overLimit() {
      return ResponseEntity.status(429).body("You are over your limit");
    }
  }

  @Test
  void thePartnersLimitIsNotTheCustomers() {
    String rules =
        Site.rule("api", "paths=/shop limit=50") + Site.rule("partner", "hosts=127.0.0.1 limit=1");
    try (RunningApp app = Site.open(rules, Shop.class)) {
      assertThat(Site.quota(app.get("/shop"))).startsWith("50", "49");

      HttpResponse<String> refused = app.get("/shop");
      assertThat(refused.statusCode()).isEqualTo(503);
      assertThat(refused.headers().firstValue("Retry-After")).hasValue("60");
      assertThat(refused.headers().allValues("X-RateLimit-Limit")).doesNotContain("0", "1");
      assertThat(refused.body()).doesNotContain("partner", "limit");
    }
  }
}
