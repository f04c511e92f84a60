package dev.ratelimit.it.config.slice;

import dev.ratelimit.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Pages {
  @GetMapping("/orders")
  String orders() {
    return "orders";
  }

  @RateLimited(limit = 1, window = "1m", key = "user-id")
  @GetMapping("/reports")
  String reports() {
    return "reports";
  }
}
