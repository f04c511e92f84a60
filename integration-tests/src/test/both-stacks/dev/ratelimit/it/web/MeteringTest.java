package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.quota;
import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Quotas;
import dev.ratelimit.Reservation;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * Actual costs, requests in flight, calendar quotas, waiting, and a caller's view of its quotas.
 */
@Tag("every-server")
class MeteringTest {

  private static final String KEY = "X-API-Key";
  private static final String RULES =
      rule(
              "streams",
              "paths=/chat/**,/read/** key=client-id algorithm=concurrency limit=2 tier-by=header:Plan tiers.pro.limit=3")
          + rule(
              "tokens",
              "paths=/chat/** key=client-id limit=1000 cost=100 algorithm=fixed-window actual-cost=#response.getHeader('X-Tokens')")
          + rule(
              "monthly",
              "paths=/chat/**,/monthly key=client-id limit=5000000000 window=month time-zone=Europe/Berlin")
          + rule("reads", "paths=/read/** key=client-id limit=3 count=successes")
          + rule("errors", "paths=/read/** key=client-id limit=3 count=failures")
          + rule(
              "queue", "paths=/queue/** key=client-id algorithm=concurrency limit=1 max-wait=50s")
          + rule("patient", "paths=/patient limit=1 window=20s max-wait=30s")
          + rule("hasty", "paths=/hasty limit=1 max-wait=30s")
          + rule("team", "paths=/team limit=1 key=#request.getHeader('Team')?.substring(0,3)")
          + rule("everyone", "paths=/rate_limit key=global limit=50")
          + rule("trial", "paths=/** limit=1 mode=shadow")
          + rule("login", "paths=/login count=failed-logins limit=1")
          + rule("order", "paths=/orders/{id} key=path:id limit=1")
          + rule("partner", "hosts=partner.example limit=1")
          + "ratelimit.headers=x-ratelimit,ietf\nratelimit.quota-path=/rate_limit\nratelimit.max-waiting=4\n";

  /** The first of February 2027 in Berlin. */
  private static final long NEXT_MONTH = Instant.parse("2027-01-31T23:00:00Z").getEpochSecond();

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(store -> Site.open(RULES + "ratelimit.store=" + store, Chat.class, Streams.class));

  @RestController
  static class Chat {

    @GetMapping("/chat/header")
    ResponseEntity<String> byHeader(@RequestParam("tokens") String tokens) {
      return ResponseEntity.ok().header("X-Tokens", tokens).body("ok");
    }

    @GetMapping("/chat/later")
    CompletableFuture<ResponseEntity<String>> later(@RequestParam("tokens") String tokens) {
      return CompletableFuture.supplyAsync(() -> byHeader(tokens));
    }

    @GetMapping({"/chat/argument", "/unruled"})
    ResponseEntity<String> byArgument(
        @RequestParam("tokens") long tokens, Reservation reservation) {
      reservation.close();
      reservation.settle("tokens", tokens);
      return byHeader("999");
    }

    @GetMapping("/chat/closing")
    CompletableFuture<Long> closing(Reservation reservation, Quotas quotas) {
      reservation.close();
      return quotas.peekAsync().thenApply(all -> all.get("streams").remaining());
    }

    @GetMapping("/chat/throwing")
    String throwing() {
      throw new IllegalStateException("The model is down");
    }
  }

  private static void awaitRemaining(RunningApp app, String rule, long expected) {
    Poll.until(
        rule + " has " + expected + " left",
        Duration.ofSeconds(20),
        () -> Site.remaining(app, rule, "k") == expected);
  }

  private static Stream<Arguments> storesAndEnds() {
    return Stream.of("memory", "redis")
        .flatMap(store -> Stream.of(Streams.End.values()).map(end -> Arguments.of(store, end)));
  }

  @ParameterizedTest
  @CsvSource({"memory,header", "memory,later", "memory,argument", "redis,header", "redis,argument"})
  void theActualCostReplacesTheEstimate(String store, String way) {
    RunningApp app = apps.afresh(store);
    assertThat(app.get("/chat/" + way + "?tokens=30", KEY, "k").statusCode()).isEqualTo(200);
    awaitRemaining(app, "tokens", 970);
    app.get("/chat/" + way + "?tokens=2470", KEY, "k");
    awaitRemaining(app, "tokens", 0);

    HttpResponse<String> refused = app.get("/chat/a", KEY, "k");
    assertThat(refused.headers().firstValue("Retry-After")).hasValue("120");
    app.bean(SettableClock.class).advance(Duration.ofMinutes(2));
    assertThat(app.get("/chat/a", KEY, "k").statusCode()).isEqualTo(200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/chat/a", "/chat/header?tokens=many", "/chat/throwing"})
  void withNoNumberTheEstimateStandsAndThePermitInFlightReturns(String path) {
    RunningApp app = apps.afresh("memory");
    app.get(path, KEY, "k");
    awaitRemaining(app, "streams", 2);
    assertThat(Site.remaining(app, "tokens", "k")).isEqualTo(900);
  }

  @ParameterizedTest
  @MethodSource("storesAndEnds")
  void aStreamHoldsItsPermitAndIsSettledHoweverItEnds(String store, Streams.End end)
      throws Exception {
    RunningApp app = apps.afresh(store);
    Streams.Open stream = Streams.open(app, "/chat/stream?each=200", "k");
    stream.pass();
    assertThat(Site.remaining(app, "streams", "k")).isEqualTo(1);
    assertThat(Site.remaining(app, "tokens", "k")).isEqualTo(900);

    stream.end(end);
    awaitRemaining(app, "streams", 2);
    awaitRemaining(app, "tokens", 600);
  }

  @ParameterizedTest
  @EnumSource
  void aStreamThatHasBegunIsASuccessHoweverItEnds(Streams.End end) throws Exception {
    RunningApp app = apps.afresh("memory");
    for (int i = 0; i < 3; i++) {
      Streams.open(app, "/read/stream", "k").end(end);
      awaitRemaining(app, "streams", 2);
    }
    awaitRemaining(app, "errors", 3);
    assertThat(app.get("/read/a", KEY, "k").statusCode()).isEqualTo(429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void requestsInFlightAreCappedByTier(String store) throws Exception {
    RunningApp app = apps.afresh(store);
    Streams.Open first = Streams.open(app, "/chat/stream", "k");
    Streams.Open second = Streams.open(app, "/chat/stream", "k");

    HttpResponse<String> refused = app.get("/chat/a", KEY, "k");
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().firstValue("Retry-After")).hasValue("1");
    assertThat(refused.headers().firstValue("RateLimit-Policy"))
        .hasValue("\"streams\";q=2;qu=\"concurrent-requests\"");
    assertThat(Site.remaining(app, "tokens", "k")).isEqualTo(800);
    assertThat(app.get("/chat/a", KEY, "k", "Plan", "pro").statusCode()).isEqualTo(200);

    first.end(Streams.End.COMPLETES);
    second.end(Streams.End.COMPLETES);
    awaitRemaining(app, "streams", 2);
  }

  @Test
  void aHandlerCannotCloseItsRequestsReservation() {
    assertThat(apps.afresh("memory").get("/chat/closing", KEY, "k").body()).isEqualTo("1");
  }

  @Test
  void aHandlerGetsAReservationWhereNothingIsLimited() {
    assertThat(apps.afresh("memory").get("/unruled?tokens=5").statusCode()).isEqualTo(200);
    try (RunningApp disabled = Site.open("ratelimit.enabled=false", Chat.class)) {
      assertThat(disabled.get("/chat/argument?tokens=5").statusCode()).isEqualTo(200);
    }
  }

  @Test
  void oneKeysQueueLeavesRoomForAnothers() throws Exception {
    RunningApp app = apps.afresh("memory");
    Streams.Open flooders = Streams.open(app, "/queue/stream", "k");
    var flood =
        Stream.generate(() -> app.sendAsync("GET", "/queue/a", "", KEY, "k")).limit(10).toList();
    Poll.until(
        "all but two are refused",
        () -> flood.stream().filter(CompletableFuture::isDone).count() >= 8);

    app.get("/patient");
    var other = Stream.generate(() -> app.sendAsync("GET", "/patient", "")).limit(2).toList();
    CompletableFuture.anyOf(other.toArray(CompletableFuture[]::new)).join();
    app.bean(SettableClock.class).advance(Duration.ofSeconds(20));
    assertThat(other.stream().map(each -> each.join().statusCode()))
        .containsExactlyInAnyOrder(200, 429);

    flooders.end(Streams.End.COMPLETES);
    assertThat(flood.stream().filter(each -> each.join().statusCode() == 200)).hasSize(2);
  }

  @Test
  void aCallerWhosePermitCannotComeInTimeIsRefusedAtOnce() {
    RunningApp app = apps.afresh("memory");
    app.get("/hasty");
    assertThat(app.sendAsync("GET", "/hasty", ""))
        .succeedsWithin(Duration.ofSeconds(20))
        .matches(response -> response.statusCode() == 429);
  }

  @Test
  void aKeyMayBeAnExpression() {
    RunningApp app = apps.afresh("memory");
    assertThat(
            Stream.of("red/ann", "red/bob", "blue/ann")
                .map(team -> app.get("/team", "Team", team).statusCode()))
        .containsExactly(200, 429, 200);
    assertThat(Site.remaining(app, "team", "red")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void aCalendarQuotaResetsAtTheEndOfItsPeriod(String store) {
    HttpResponse<String> response = apps.afresh(store).get("/monthly", KEY, "k");
    assertThat(quota(response)).containsExactly("5000000000", "4999999999", "" + NEXT_MONTH);
    assertThat(response.headers().firstValue("RateLimit"))
        .hasValue("\"monthly\";a=4999999999;w=" + (NEXT_MONTH - Site.START.getEpochSecond()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void theQuotaPathShowsACallerItsOwnQuotas(String store) {
    RunningApp app = apps.afresh(store);
    app.get("/chat/header?tokens=1000", KEY, "k");
    awaitRemaining(app, "tokens", 0);
    awaitRemaining(app, "streams", 2);

    HttpResponse<String> response = app.get("/rate_limit", KEY, "k", "Plan", "pro");
    assertThat(response.headers().firstValue("Cache-Control")).hasValue("no-store");
    assertThat(response.headers().firstValue("Content-Type")).hasValue("application/json");
    Map<String, Map<String, Number>> rules = JsonPath.read(response.body(), "rules");
    assertThat(rules)
        .containsOnlyKeys(
            "streams", "tokens", "monthly", "reads", "queue", "patient", "hasty", "team");
    assertThat(rules.get("tokens"))
        .isEqualTo(Map.of("limit", 1000, "remaining", 0, "reset", 1800000060));
    assertThat(rules.get("streams")).containsEntry("limit", 3).containsEntry("remaining", 3);
    assertThat(rules.get("monthly")).containsEntry("remaining", 4999999999L);
    assertThat(
            JsonPath.<Integer>read(
                app.get("/rate_limit", KEY, "other").body(), "rules.tokens.remaining"))
        .isEqualTo(1000);
    assertThat(Site.remaining(app, "everyone", null)).isEqualTo(48);
  }
}
