package dev.ratelimit.it.manual;

import static dev.ratelimit.it.ManualPage.assertAdmits;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import dev.ratelimit.it.ManualPage;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Compiles and runs the classes of {@code docs/extending.md}. */
class ExtendingTest {

  private static final String PAGE = "docs/extending.md";
  private static final List<String> ALGORITHMS =
      List.of(
          "sliding-window",
          "sliding-window-log",
          "sliding-window-counter",
          "fixed-window",
          "token-bucket");

  private static String rule(String name, String... properties) {
    var lines = new StringBuilder();
    for (String property : properties) {
      lines.append("ratelimit.rules.%s.%s\n".formatted(name, property));
    }
    return lines.toString();
  }

  @Test
  void theResolversAndTheAlgorithm() throws Exception {
    var page = new ManualPage(PAGE).withYaml(0).withBeans("Tenants", "Cooldown");
    String rules =
        rule("memory", "algorithm=cooldown", "limit=2", "window=1m")
            + rule("redis", "algorithm=cooldown", "limit=2", "window=1m", "store=redis");
    try (RunningApp app = page.start(rules)) {
      assertAdmits(2, app, "GET", "/api/orders", "X-Tenant", "trial-1");
      assertThat(
              app.get("/api/orders", "X-Tenant", "paying")
                  .headers()
                  .firstValue("X-RateLimit-Limit"))
          .hasValue("100");

      RateLimiter limiter = app.bean(RateLimiter.class);
      for (String store : List.of("memory", "redis")) {
        limiter.tryAcquire(store, "k");
        app.bean(SettableClock.class).advance(Duration.ofSeconds(40));
        limiter.tryAcquire(store, "k");
        assertThat(limiter.tryAcquire(store, "k").retryAfter()).hasMinutes(1);
      }
    }
  }

  @Test
  void theStoreAnswersAsMemoryDoes() throws Exception {
    var rules = new StringBuilder();
    for (String algorithm : ALGORITHMS) {
      String[] properties = {"algorithm=" + algorithm, "limit=10", "window=1m"};
      rules.append(rule("own-" + algorithm, properties));
      rules.append(rule("memory-" + algorithm, properties));
      rules.append(rule("memory-" + algorithm, "store=memory"));
    }
    rules.append(rule("paced", "algorithm=leaky-bucket", "limit=60", "window=1m"));
    rules.append(rule("streams", "algorithm=concurrency", "limit=1"));
    rules.append(rule("narrow", "paths=/api/**", "limit=2", "window=month"));
    var page = new ManualPage(PAGE).withYaml(0).withBeans("Tenants", "TableStore");
    try (RunningApp app = page.start(rules.toString())) {
      RateLimiter limiter = app.bean(RateLimiter.class);
      var random = new Random(1);
      Set<Decision.Status> seen = EnumSet.noneOf(Decision.Status.class);
      for (int step = 0; step < 1000; step++) {
        app.bean(SettableClock.class).advance(Duration.ofMillis(1001 + random.nextInt(4000)));
        String algorithm = ALGORITHMS.get(random.nextInt(ALGORITHMS.size()));
        int estimate = random.nextInt(12);
        int actual = random.nextInt(15);
        List<Decision> decisions = new ArrayList<>();
        for (String store : List.of("own-", "memory-")) {
          try (Reservation call = limiter.reserve(store + algorithm, "k", estimate)) {
            decisions.add(call.decision());
            call.settle(actual);
          }
        }
        assertThat(decisions.get(0)).as("step %d, %s", step, algorithm).isEqualTo(decisions.get(1));
        seen.add(decisions.get(0).status());
      }
      assertThat(seen).hasSize(3);

      limiter.tryAcquire("paced", "k");
      assertThat(limiter.tryAcquire("paced", "k").delay()).hasSeconds(1);
      try (Reservation first = limiter.reserve("streams", "k")) {
        assertThat(first.allowed()).isTrue();
        assertThat(limiter.peek("streams", "k").allowed()).isFalse();
      }
      assertThat(limiter.peek("streams", "k").allowed()).isTrue();

      assertAdmits(2, app, "GET", "/api/orders", "X-Tenant", "paying");
      assertThat(limiter.peek("tenants", "paying").remaining()).isEqualTo(98);
      app.bean(RateLimitStore.class).clear();
      assertThat(limiter.peek("tenants", "paying").remaining()).isEqualTo(100);
    }
  }
}
