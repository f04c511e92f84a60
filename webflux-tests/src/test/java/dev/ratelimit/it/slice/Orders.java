package dev.ratelimit.it.slice;

import dev.ratelimit.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@RestController
class Orders {
  @GetMapping({"/orders", "/open"})
  Mono<String> orders() {
    return Mono.just("orders");
  }

  @RateLimited(limit = 1, window = "1m", key = "user-id")
  @GetMapping("/reports")
  Mono<String> reports() {
    return Mono.just("reports");
  }
}
