package dev.ratelimit.it.config.slice;

import dev.ratelimit.Quotas;
import dev.ratelimit.RateLimited;
import dev.ratelimit.Reservation;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Pages {
  @GetMapping("/orders")
  String orders() {
    return "orders";
  }

  @PostMapping("/chat")
  String chat(@RequestParam("team") List<String> team, Reservation reservation, Quotas quotas) {
    reservation.settle(7);
    return team + " has " + quotas.peek().get("tokens").remaining();
  }

  @RateLimited(limit = 1, window = "1m", key = "user-id")
  @GetMapping("/reports")
  String reports() {
    return "reports";
  }
}
