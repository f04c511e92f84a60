package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Accounts.basic;
import static dev.ratelimit.it.web.Site.quota;
import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** What requests cost a Redis of their own, under Spring Security. */
class RedisCallsTest {

  private static final String[] ANN = {"Authorization", basic("ann", "secret")};
  private static final int FLOOD = 300;

  private static RedisProcess redis;
  private static RunningApp app;

  @RestController
  static class Chat {

    @GetMapping("/chat/calls")
    ResponseEntity<Long> callsSoFar(
        @RequestParam(name = "freeze", defaultValue = "false") boolean freeze) {
      long calls = scriptCalls();
      if (freeze) {
        redis.freeze();
      }
      return ResponseEntity.ok().header("X-Tokens", "1500").body(calls);
    }

    @GetMapping("/fragile")
    ResponseEntity<String> fragile() {
      return ResponseEntity.badRequest().build();
    }
  }

  @BeforeAll
  static void start() {
    redis = RedisProcess.start();
    app =
        Site.secured(
            rule("flood", "paths=/api/**,/rate_limit limit=1000")
                + rule("everyone", "paths=/api/** key=global limit=10000")
                + rule("api", "paths=/api/** key=client-id limit=2")
                + rule("errors", "paths=/fragile count=failures limit=2 block-for=15m")
                + rule("login", "paths=/login methods=POST count=failed-logins limit=5")
                + rule("streams", "paths=/chat/** key=client-id algorithm=concurrency limit=3")
                + rule(
                    "tokens",
                    "paths=/chat/** key=client-id limit=100000 cost=1000 actual-cost=#response.getHeader('X-Tokens')")
                + rule("monthly", "paths=/chat/** key=client-id limit=50000 window=month")
                + "ratelimit.quota-path=/rate_limit\nratelimit.store=redis\nspring.data.redis.host=127.0.0.1\nspring.data.redis.port="
                + redis.port(),
            Accounts.class,
            Chat.class);
  }

  @AfterAll
  static void stop() {
    app.close();
    redis.close();
  }

  @BeforeEach
  void afresh() {
    Site.afresh(app);
  }

  /** Less the polls for overrides, each of which is one GETRANGE while there are none. */
  private static long scriptCalls() {
    return Pattern.compile("cmdstat_(eval\\w*|getrange):calls=(\\d+)")
        .matcher(redis.command("INFO", "commandstats"))
        .results()
        .mapToLong(
            call -> Long.parseLong(call.group(2)) * (call.group(1).equals("getrange") ? -1 : 1))
        .sum();
  }

  /** Each second may take a few calls: the refusal's, and a charge and a refund before Security. */
  private static void assertFloodCostsFewCalls(String path) {
    long start = System.nanoTime();
    long before = scriptCalls();
    assertThat(app.statuses(FLOOD, path, ANN)).containsOnly(429);
    long calls = scriptCalls() - before;
    long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
    assertThat(calls).isLessThanOrEqualTo(8 * (seconds + 2)).isLessThan(FLOOD / 2);
  }

  @Test
  void anExhaustedUsersFloodCostsFewCallsAndNoOtherQuota() {
    assertThat(app.statuses(2, "/api/a", ANN)).containsOnly(200);
    assertFloodCostsFewCalls("/api/a");
    Poll.until("the address is refunded", () -> Site.remaining(app, "flood", "127.0.0.1") == 998);
  }

  @Test
  void aBlockedKeysFloodCostsFewCalls() {
    assertThat(app.statuses(2, "/fragile", ANN)).containsOnly(400);
    Poll.until("the key is blocked", () -> quota(app.get("/fragile", ANN)).contains("900"));
    assertFloodCostsFewCalls("/fragile");
  }

  @Test
  void allTheRulesOfOneClientTakeOneCall() {
    long before = scriptCalls();
    assertThat(Long.parseLong(app.get("/chat/calls", ANN).body()) - before).isEqualTo(1);
    Poll.until("the cost is settled", () -> Site.remaining(app, "tokens", "user:ann") == 98_500);
  }

  @Test
  void settlingAndReleasingHoldUpNoResponse() {
    try {
      // The second comes over the same connection, so the first has left the server's filters.
      assertThat(
              CompletableFuture.supplyAsync(
                  () -> List.of(app.get("/chat/calls?freeze=true", ANN), app.get("/other", ANN))))
          .succeedsWithin(Duration.ofSeconds(20));
    } finally {
      redis.thaw();
    }
    Poll.until("the cost is settled", () -> Site.remaining(app, "tokens", "user:ann") == 98_500);
    Poll.until("the permit is free", () -> Site.remaining(app, "streams", "user:ann") == 3);
  }

  @Test
  void theQuotaPathIsFreeButNotForGuesses() {
    app.statuses(3, "/api/a", ANN);
    app.statuses(3, "/rate_limit", "Authorization", basic("ann", "guess"));
    app.statuses(3, "/rate_limit", ANN);
    String quotas = app.get("/rate_limit", ANN).body();
    assertThat(JsonPath.<Integer>read(quotas, "rules.api.remaining")).isZero();
    assertThat(JsonPath.<Integer>read(quotas, "rules.flood.remaining")).isEqualTo(995);
  }
}
