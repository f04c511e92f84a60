package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.it.RunningApp;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Handlers that return a plain value, and so are refused by an exception on the event loop. */
class HandlersTest {
  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          store ->
              Site.open(
                  rule("partner", "key=global limit=1") + "ratelimit.store=" + store,
                  Handlers.class,
                  RefusalsTest.CatchAll.class));

  @RestController
  static class Handlers {
    @RateLimited(limit = 1, window = "1m", key = "#tenant")
    @GetMapping("/tenants/{tenant}")
    String tenant(@PathVariable String tenant) {
      return tenant;
    }

    @GetMapping("/throws")
    String throwsARefusal() {
      var limiter = context.getBean(RateLimiter.class);
      var refused = new RuleDecision("partner", 60_000, limiter.tryAcquire("partner", null, 2));
      throw new RateLimitExceededException(new Refusal(List.of(refused)));
    }

    @Autowired ApplicationContext context;

    @ExceptionHandler
    ResponseEntity<String> anything(RuntimeException e) {
      return ResponseEntity.internalServerError().body("caught here");
    }

    @GetMapping("/fails")
    String fails() {
      throw new IllegalStateException();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void anArgumentGivesTheKey(String store) {
    RunningApp app = apps.afresh(store);
    assertThat(app.statuses(2, "/tenants/a")).containsExactly(200, 429);
    assertThat(app.get("/tenants/b").body()).isEqualTo("b");
  }

  @Test
  void aCatchAllTakesEveryExceptionButARefusal() {
    RunningApp app = apps.afresh("memory");
    assertThat(app.get("/throws").statusCode()).isEqualTo(429);
    assertThat(app.get("/fails").body()).isEqualTo("caught here");
  }
}
