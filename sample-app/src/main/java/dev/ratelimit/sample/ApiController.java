package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.security.Principal;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ApiController {

  @GetMapping("/api/greeting")
  Map<String, String> greeting() {
    return Map.of("greeting", "Hello");
  }

  @RateLimited("reports")
  @GetMapping("/reports")
  Map<String, String> report(Principal user) {
    return Map.of("reportFor", user.getName());
  }
}
