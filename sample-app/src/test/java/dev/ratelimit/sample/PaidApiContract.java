package dev.ratelimit.sample;

import static dev.ratelimit.sample.Instance.as;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sample's limits as its clients meet them. Requests go to the instances in turn. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PaidApiContract {

  private static final Duration AT_ONCE = Duration.ZERO;
  private static final Duration BELOW_THE_FLOOD_LIMIT = Duration.ofMillis(25);

  private final SettableClock clock = new SettableClock(Instant.parse("2030-01-01T00:00:00Z"));
  private List<Instance> instances;
  private int turn;

  abstract List<Instance> start(Map<String, Object> beans);

  abstract String store();

  @BeforeAll
  void startInstances() {
    instances = start(Map.of("clock", clock));
  }

  @AfterAll
  void stopInstances() {
    instances.forEach(Instance::close);
  }

  @BeforeEach
  void letEveryQuotaRecover() {
    clock.set(
        Instant.ofEpochMilli(clock.millis()).plus(Duration.ofDays(1)).truncatedTo(ChronoUnit.DAYS));
  }

  @Test
  void isHealthy() {
    assertThat(json(next().get("/actuator/health"), "$.status")).isEqualTo("UP");
  }

  @Test
  void anApiKeyHasAHundredAMinute() {
    assertAdmits(100, "api", BELOW_THE_FLOOD_LIMIT, "/api/greeting", "X-API-Key", "one");

    HttpResponse<String> other = next().get("/api/greeting", "X-API-Key", "two");
    assertThat(json(other, "$.greeting")).isEqualTo("Hello");
  }

  @Test
  void anApiKeyHasAThousandAnHour() {
    assertAdmits(1000, "hourly", Duration.ofSeconds(1), "/api/greeting", "X-API-Key", "one");
  }

  @Test
  void theProPlanHasMoreThanTheFreePlan() {
    assertAdmits(100, "api", BELOW_THE_FLOOD_LIMIT, "/api/greeting", as("free"));

    for (int i = 0; i < 101; i++) {
      clock.advance(BELOW_THE_FLOOD_LIMIT);
      assertThat(next().get("/api/greeting", as("pro")).statusCode()).isEqualTo(200);
    }
    HttpResponse<String> quota =
        next().get("/actuator/ratelimit/api?key=user:pro&tier=pro", as("operator"));
    assertThat(json(quota, "$.remaining")).isEqualTo(1000 - 101);
  }

  @Test
  void aUserHasTenReportsAnHour() {
    HttpResponse<String> refusal = assertAdmits(10, "reports", AT_ONCE, "/reports", as("free"));

    assertThat(refusal.headers().firstValue("Retry-After")).hasValue("3600");
    assertThat(json(next().get("/reports", as("pro")), "$.reportFor")).isEqualTo("pro");
  }

  @Test
  void anAddressCannotInventApiKeys() {
    for (int i = 0; i < 50; i++) {
      assertThat(next().get("/api/greeting", "X-API-Key", "key" + i).statusCode()).isEqualTo(200);
    }
    assertRefusedBy("flood", next().get("/api/greeting", "X-API-Key", "another"));
  }

  @Test
  void everyoneSharesOneLimit() {
    assertThat(next().limiter().tryAcquire("everyone", "", 9_999).allowed()).isTrue();

    assertAdmits(1, "everyone", AT_ONCE, "/api/greeting");
  }

  @Test
  void anAddressHasFiveFailedLogins() {
    for (int i = 0; i < 6; i++) {
      assertThat(redirectOf(next().logIn("free", "password"))).endsWith("/");
    }
    for (int i = 0; i < 5; i++) {
      assertThat(redirectOf(next().logIn("free", "guess"))).endsWith("/login?error");
    }
    assertRefusedBy("login", next().logIn("free", "password"));

    clock.advance(Duration.ofMinutes(5));
    assertThat(redirectOf(next().logIn("free", "password"))).endsWith("/");
  }

  @Test
  void basicAuthenticationIsNoWayRoundTheLoginLimit() {
    for (int i = 0; i < 50; i++) {
      clock.advance(BELOW_THE_FLOOD_LIMIT);
      assertThat(next().get("/reports", as("guess" + i)).statusCode()).isEqualTo(401);
    }
    assertRefusedBy("basic-auth", next().get("/reports", as("free")));
  }

  @Test
  void aChatIsSettledAtTheTokensThatItUsed() {
    HttpResponse<String> answer = next().get("/chat?tokens=20", "X-API-Key", "talker");
    assertThat(answer.body().lines().filter(line -> line.startsWith("data:"))).hasSize(20);
    awaitLeft("tokens", "talker", 2000 - 20);

    assertThat(next().get("/chat?tokens=0", "X-API-Key", "talker").statusCode()).isEqualTo(400);
    awaitLeft("tokens", "talker", 2000 - 20);

    // The estimate of 200 just fits, and the answer is 10 longer.
    next().limiter().tryAcquire("tokens", "talker", 2000 - 20 - 200);
    assertThat(next().get("/chat?tokens=210", "X-API-Key", "talker").statusCode()).isEqualTo(200);
    assertRefusedBy("tokens", next().get("/chat", "X-API-Key", "talker"));
    clock.advance(Duration.ofMinutes(1));
    awaitLeft("tokens", "talker", 2000 - 10);
  }

  @Test
  void aCallerHasThreeStreamsAndPaysForThoseItLeaves() throws IOException {
    List<HttpResponse<InputStream>> streams =
        Stream.generate(() -> next().open("/chat?tokens=4000", "X-API-Key", "leaver"))
            .limit(3)
            .toList();
    assertThat(streams).allMatch(stream -> stream.statusCode() == 200);
    assertRefusedBy("streams", next().get("/chat", "X-API-Key", "leaver"));
    assertThat(left("tokens", "leaver")).isEqualTo(2000 - 3 * 200);

    for (HttpResponse<InputStream> stream : streams) {
      // Well over 200 words, so more than the estimate.
      assertThat(stream.body().readNBytes(2600)).hasSize(2600);
    }
    for (HttpResponse<InputStream> stream : streams) {
      stream.body().close();
    }
    awaitLeft("streams", "leaver", 3);
    Poll.until("the words are charged", () -> left("tokens", "leaver") < 2000 - 3 * 200);
  }

  @Test
  void theMonthlyQuotaReturnsWhenBerlinsMonthEnds() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    YearMonth month = YearMonth.from(Instant.ofEpochMilli(clock.millis()).atZone(berlin));
    Instant end = month.plusMonths(1).atDay(1).atStartOfDay(berlin).toInstant();
    next().limiter().tryAcquire("monthly", "regular", 499);
    clock.set(end.minusSeconds(5));

    HttpResponse<String> refusal =
        assertAdmits(1, "monthly", AT_ONCE, "/chat?tokens=1", "X-API-Key", "regular");
    assertThat(refusal.headers().firstValue("Retry-After")).hasValue("5");
    assertThat(json(next().get("/rate_limit", "X-API-Key", "regular"), "$.rules.monthly"))
        .isEqualTo(Map.of("limit", 500, "remaining", 0, "reset", (int) end.getEpochSecond()));

    clock.set(end);
    assertThat(next().get("/chat?tokens=1", "X-API-Key", "regular").statusCode()).isEqualTo(200);
  }

  @Test
  void anOperatorListsTheRules() {
    HttpResponse<String> listing = next().get("/actuator/ratelimit", as("operator"));

    assertThat(json(listing, "$.store")).isEqualTo(Map.of("type", store(), "status", "UP"));
    assertThat(JsonPath.<List<String>>read(listing.body(), "$.rules[*].name"))
        .contains("api", "hourly", "reports", "login", "flood", "everyone");
  }

  @Test
  void onlyAnOperatorResetsAKey() {
    String key = "/actuator/ratelimit/reports?key=free";
    assertAdmits(10, "reports", AT_ONCE, "/reports", as("free"));

    assertThat(next().send("DELETE", key, as("free")).join().statusCode()).isEqualTo(403);
    assertThat(json(next().get(key, as("operator")), "$.remaining")).isEqualTo(0);
    assertThat(next().send("DELETE", key, as("operator")).join().statusCode()).isEqualTo(204);

    clock.advance(Duration.ofSeconds(1));
    assertAdmits(10, "reports", AT_ONCE, "/reports", as("free"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sliding-window",
        "sliding-window-log",
        "sliding-window-counter",
        "fixed-window",
        "token-bucket",
        "anchored-window"
      })
  void thePlaygroundLimitsEachRun(String algorithm) {
    assertAdmits(5, "try-" + algorithm, AT_ONCE, "/playground/" + algorithm + "?run=1");
  }

  @Test
  void theApplicationsOwnAlgorithmOpensItsWindowWithTheFirstRequest() {
    String path = "/playground/anchored-window?run=1";
    clock.advance(Duration.ofSeconds(2));
    next().get(path);

    clock.advance(Duration.ofMillis(2_999));
    assertAdmits(4, "try-anchored-window", AT_ONCE, path);
    clock.advance(Duration.ofMillis(1));
    assertAdmits(5, "try-anchored-window", AT_ONCE, path);
  }

  private Instance next() {
    return instances.get(turn++ % instances.size());
  }

  /** What the caller reads at the quota path. */
  private int left(String rule, String apiKey) {
    return (int)
        json(next().get("/rate_limit", "X-API-Key", apiKey), "$.rules." + rule + ".remaining");
  }

  /** No response waits for its settlement. */
  private void awaitLeft(String rule, String apiKey, int expected) {
    Poll.until(rule + " has " + expected + " left", () -> left(rule, apiKey) == expected);
  }

  /** Asserts that so many requests pass and the rule refuses the next, which is returned. */
  private HttpResponse<String> assertAdmits(
      int requests, String rule, Duration apart, String path, String... headers) {
    for (int i = 1; i <= requests; i++) {
      assertThat(next().get(path, headers).statusCode()).as("request %d", i).isBetween(200, 204);
      clock.advance(apart);
    }
    HttpResponse<String> refusal = next().get(path, headers);
    assertRefusedBy(rule, refusal);
    return refusal;
  }

  private static void assertRefusedBy(String rule, HttpResponse<String> response) {
    assertThat(response.statusCode()).isEqualTo(429);
    assertThat(response.headers().firstValue("X-RateLimit-Remaining")).hasValue("0");
    assertThat(response.body()).contains("[\"" + rule + "\"]");
  }

  private static String redirectOf(HttpResponse<String> response) {
    assertThat(response.statusCode()).isEqualTo(302);
    return response.headers().firstValue("Location").orElseThrow();
  }

  private static Object json(HttpResponse<String> response, String path) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JsonPath.read(response.body(), path);
  }
}
