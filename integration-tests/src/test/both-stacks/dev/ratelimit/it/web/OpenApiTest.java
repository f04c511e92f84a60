package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

@Tag("springdoc")
class OpenApiTest {

  @RestController
  static class Orders {
    @RequestMapping(
        path = "/orders/{id}",
        method = {RequestMethod.GET, RequestMethod.PUT})
    void order(@PathVariable("id") String id) {}

    @GetMapping("/report")
    @RateLimited("reports")
    void report() {}

    @GetMapping("/trial")
    void trial() {}
  }

  @Test
  void limitedOperationsShowTheirRefusal() {
    String rules =
        Site.rule("writes", "paths=/orders/** methods=PUT limit=5")
            + Site.rule("reports", "limit=5")
            + Site.rule("trial", "paths=/trial mode=shadow limit=5");
    try (RunningApp app = Site.open(rules, Orders.class)) {
      String document = app.get("/v3/api-docs").body();
      for (String limited : List.of("['/orders/{id}'].put", "['/report'].get")) {
        assertThat(
                JsonPath.<Map<String, Object>>read(
                    document, "paths" + limited + ".responses['429'].headers"))
            .containsOnlyKeys(
                "Retry-After", "X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset");
      }
      for (String free : List.of("['/orders/{id}'].get", "['/trial'].get")) {
        assertThat(JsonPath.<Map<String, Object>>read(document, "paths" + free + ".responses"))
            .containsOnlyKeys("200");
      }
    }
  }
}
