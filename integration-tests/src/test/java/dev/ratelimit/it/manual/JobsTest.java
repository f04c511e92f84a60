package dev.ratelimit.it.manual;

import static dev.ratelimit.it.ManualPage.assertAdmits;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.ManualPage;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.it.StandInService;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SharedRedis;
import dev.ratelimit.testsupport.SqlDatabase;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.test.util.ReflectionTestUtils;

/** Runs the examples of the README and of the manual's pages by job, as they stand there. */
class JobsTest {

  private static final String KEY = "X-API-Key";

  @Test
  void theReadme() throws Exception {
    try (RunningApp app = new ManualPage("README.md").withYaml(0).withBeans("Reports").start("")) {
      assertAdmits(10, app, "GET", "/reports");
      assertAdmits(100, app, "GET", "/api/orders", KEY, "one");
      assertThat(app.get("/api/orders", KEY, "two").statusCode()).isNotEqualTo(429);
      assertAdmits(5, app, "POST", "/login");
    }
  }

  @Test
  void limitAnApi() throws Exception {
    var page = new ManualPage("docs/limit-an-api.md").withYaml(0, 1).withBeans("Exports");
    try (RunningApp app = page.start("")) {
      assertAdmits(100, app, "GET", "/api/orders", KEY, "one");
      HttpResponse<String> refusal = app.get("/api/orders", KEY, "one");
      assertThat(refusal.headers().firstValue("Retry-After")).hasValue("60");
      assertThat(refusal.headers().firstValue("X-RateLimit-Limit")).hasValue("100");

      app.bean(RateLimiter.class).tryAcquire("flood", "127.0.0.1", 199);
      assertAdmits(1, app, "GET", "/api/orders", KEY, "invented");
      assertAdmits(3, app, "POST", "/exports");
    }
  }

  @Test
  void protectALoginOfYourOwn() throws Exception {
    var page = new ManualPage("docs/logins.md").withYaml(0).withBeans("Login");
    try (RunningApp app = page.start("")) {
      for (int i = 0; i < 6; i++) {
        assertThat(app.send("POST", "/login?username=ann&password=secret", "").statusCode())
            .isEqualTo(204);
      }
      assertAdmits(5, app, "POST", "/login?username=ann&password=guess");
    }
  }

  @Test
  void protectHttpBasic() throws Exception {
    var page = new ManualPage("docs/logins.md").withYaml(1).secured();
    try (RunningApp app = page.start("spring.security.user.password=secret")) {
      String userAndGuess = "Basic dXNlcjpndWVzcw==";
      assertAdmits(10, app, "GET", "/anywhere", "Authorization", userAndGuess);
      assertThat(
              app.get("/anywhere", "Authorization", userAndGuess)
                  .headers()
                  .firstValue("Retry-After"))
          .hasValue("900");
      assertThat(app.get("/login").statusCode()).isEqualTo(200);
    }
  }

  @Test
  void callAPartner() throws Exception {
    try (var partner = new StandInService();
        RunningApp app = calling(partner, "docs/outbound.md").withBeans("Prices").start("")) {
      Object prices = app.context().getBean("prices");
      for (int i = 0; i < 20; i++) {
        assertThat(ReflectionTestUtils.<String>invokeMethod(prices, "of", "tea")).contains("Hi");
      }
      assertThat(app.bean(RateLimiter.class).peek("partner", null).remaining()).isZero();

      app.bean(RateLimiter.class).pause("partner", Duration.ofMinutes(1));
      assertThat(ReflectionTestUtils.<String>invokeMethod(prices, "of", "tea"))
          .isEqualTo("unknown");
      assertThat(partner.paths()).isEqualTo(Collections.nCopies(20, "/prices/tea"));
    }
  }

  @Tag("database")
  @Test
  void meterTokens() throws Exception {
    try (var model = new StandInService();
        RunningApp app = metered(model, "")) {
      assertThat(app.send("POST", "/chat/answer", "Hello", KEY, "k").body()).isEqualTo("Hi");
      awaitLeft(app, Map.of("streams", 3, "tokens", 100_000 - 40, "monthly", 49_999));
      assertThat(app.send("POST", "/chat/stream", "Hello", KEY, "k").body()).hasLineCount(40);
      awaitLeft(app, Map.of("streams", 3, "tokens", 100_000 - 80, "monthly", 49_998));

      assertThat(app.bean(RateLimiter.class).peek("partner", null).remaining()).isEqualTo(18);
      assertAdmits(5, app, "POST", "/login");
    }
  }

  @Tag("database")
  @Test
  void meterTokensWhileRedisIsDown() throws Exception {
    try (var model = new StandInService();
        RunningApp app = metered(model, "ratelimit.redis.url=redis://127.0.0.1:" + Ports.free())) {
      assertThat(app.send("POST", "/chat/stream", "Hello", KEY, "k").body()).hasLineCount(40);
      awaitLeft(app, Map.of("streams", 3, "tokens", 100_000 - 40, "monthly", 49_999));
      assertAdmits(5, app, "POST", "/login");
    }
  }

  @Tag("database")
  @Test
  void chooseAStore() throws Exception {
    var page =
        new ManualPage("docs/stores.md")
            .replacing("redis.internal", SharedRedis.host())
            .replacing("jdbc:postgresql://db.internal/shop", databaseUrl())
            .withYaml(0);
    String shared = "ratelimit.redis.key-prefix=" + UUID.randomUUID();
    try (RunningApp one = page.start(shared);
        RunningApp other = page.start(shared)) {
      assertAdmits(50, one, "GET", "/api/orders", KEY, "k");
      assertAdmits(50, other, "GET", "/api/orders", KEY, "k");

      one.bean(SettableClock.class).advance(Duration.ofSeconds(1));
      assertThat(one.get("/api/orders", KEY, "k").body()).contains("[\"burst\"]");
      RateLimiter limiter = other.bean(RateLimiter.class);
      Poll.until("both are counted", () -> limiter.peek("monthly", "k").remaining() == 49_900);

      limiter.tryAcquire("monthly", "spent", 50_000);
      assertThat(one.get("/api/orders", KEY, "spent").body()).contains("[\"monthly\"]");
      Poll.until("Redis has given back", () -> limiter.peek("burst", "spent").remaining() == 100);
    }
  }

  @Tag("gateway")
  @Test
  void runAtTheWebMvcGateway() throws Exception {
    try (var shop = new StandInService();
        RunningApp app =
            new ManualPage("docs/gateway.md")
                .replacing("shop:8080", shop.hostAndPort())
                .withYaml(1)
                .start("spring.cloud.compatibility-verifier.enabled=false")) {
      app.bean(RateLimiter.class).tryAcquire("orders", "127.0.0.1", 99);
      assertAdmits(1, app, "GET", "/shop/orders/1");
      assertThat(shop.paths()).containsExactly("/orders/1");
    }
  }

  private static ManualPage calling(StandInService partner, String page) throws Exception {
    return new ManualPage(page)
        .replacing("https://api.partner.example", "http://" + partner.hostAndPort())
        .replacing("api.partner.example", "127.0.0.1")
        .withYaml(0);
  }

  private static RunningApp metered(StandInService model, String properties) throws Exception {
    return calling(model, "docs/metering.md")
        .withBeans("Chat")
        .start("spring.datasource.url=" + databaseUrl() + "\n" + properties);
  }

  private static String databaseUrl() {
    return SharedDatabase.of(SqlDatabase.POSTGRESQL).url();
  }

  private static void awaitLeft(RunningApp app, Map<String, Integer> expected) {
    expected.forEach(
        (rule, left) ->
            Poll.until(
                rule + " has " + left + " left",
                () ->
                    left.equals(
                        JsonPath.read(
                            app.get("/rate_limit", KEY, "k").body(),
                            "rules." + rule + ".remaining"))));
  }
}
