package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.quota;
import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What requests are charged and told, on each store. */
@Tag("every-server")
class CountingTest {

  private static final String RULES =
      rule("a-user", "paths=/user-first key=header:User limit=2")
          + rule("b-global", "paths=/user-first key=global limit=5")
          + rule("c-global", "paths=/global-first key=global limit=5")
          + rule("d-user", "paths=/global-first key=header:User limit=2")
          + rule("minute", "paths=/filter limit=2")
          + rule("hour", "paths=/filter limit=4 window=1h")
          + rule("once", "paths=/async,/forward,/forwarded,/throws,/both limit=9")
          + rule("wide", "paths=/narrow limit=9")
          + rule("narrow", "limit=1")
          + rule("keys", "paths=/keys key=client-id limit=1");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          store ->
              Site.open(
                  RULES + "ratelimit.store=" + store, Handlers.class, Stack.Dispatches.class));

  @RestController
  static class Handlers {
    @RateLimited({"minute", "hour"})
    @GetMapping("/annotation")
    String annotation() {
      return "ok";
    }

    @GetMapping("/throws")
    String fail() {
      throw new IllegalStateException("expected");
    }

    @RateLimited("narrow")
    @GetMapping("/narrow")
    String narrow() {
      return "ok";
    }
  }

  @Test
  void runsOnTheServerThatTheBuildChose() {
    assertThat(apps.afresh("memory").context().getBeanDefinitionNames())
        .contains(Stack.SERVER_FACTORY);
  }

  @ParameterizedTest
  @CsvSource({
    "memory,/user-first",
    "memory,/global-first",
    "redis,/user-first",
    "redis,/global-first"
  })
  void aRefusedUserSpendsNothingOfTheGlobalQuota(String store, String path) {
    RunningApp app = apps.afresh(store);
    assertThat(app.statuses(10, path, "User", "a"))
        .containsExactly(200, 200, 429, 429, 429, 429, 429, 429, 429, 429);
    assertThat(app.statuses(2, path, "User", "b")).containsExactly(200, 200);
    assertThat(app.statuses(2, path, "User", "c")).containsExactly(200, 429);
  }

  @ParameterizedTest
  @CsvSource({"memory,/filter", "memory,/annotation", "redis,/filter", "redis,/annotation"})
  void headersShowTheLeastLeftAndThenTheLongestWait(String store, String path) {
    RunningApp app = apps.afresh(store);
    SettableClock clock = app.bean(SettableClock.class);
    assertThat(quota(app.get(path))).containsExactly("2", "1", "1800000061");
    assertThat(quota(app.get(path))).containsExactly("2", "0", "1800000061");
    assertThat(quota(app.get(path))).containsExactly("2", "0", "1800000061", "60");

    clock.advance(Duration.ofMinutes(1));
    assertThat(app.statuses(2, path)).containsOnly(200);
    HttpResponse<String> refused = app.get(path);

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(quota(refused)).containsExactly("4", "0", "1800003661", "3540");
    assertThat(refused.headers().allValues("Content-Type"))
        .containsExactly("application/problem+json");
    Map<String, Object> problem = JsonPath.read(refused.body(), "$");
    assertThat(problem)
        .containsEntry("type", "https://iana.org/assignments/http-problem-types#quota-exceeded")
        .containsEntry("title", "Too Many Requests")
        .containsEntry("status", 429)
        .containsEntry("detail", "The rate limit is exceeded. Retry in 3540 s.");
    assertThat(JsonPath.<List<String>>read(refused.body(), "violated-policies"))
        .containsExactlyInAnyOrder("minute", "hour");
  }

  @ParameterizedTest
  @CsvSource({"memory,/filter", "memory,/annotation", "redis,/filter", "redis,/annotation"})
  void retryAfterIsRoundedUpAndThenTrue(String store, String path) {
    RunningApp app = apps.afresh(store);
    SettableClock clock = app.bean(SettableClock.class);
    app.statuses(2, path);
    clock.advance(Duration.ofMillis(58_800));
    assertThat(app.get(path).headers().allValues("Retry-After")).containsExactly("2");
    clock.advance(Duration.ofSeconds(2));
    assertThat(app.get(path).statusCode()).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({"/async,200", "/forward,200", "/throws,500", "/both,200"})
  void aRequestCostsOnePermitHoweverOftenItIsDispatched(String path, int status) {
    RunningApp app = apps.afresh("memory");
    HttpResponse<String> response = app.get(path);
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(quota(response)).containsExactly("9", "8", "1800000061");
    assertThat(Site.remaining(app, "once", "127.0.0.1")).isEqualTo(8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void theAnnotationsRefusalRefundsTheFilter(String store) {
    RunningApp app = apps.afresh(store);
    assertThat(quota(app.get("/narrow"))).containsExactly("1", "0", "1800000061");
    assertThat(quota(app.get("/narrow"))).containsExactly("1", "0", "1800000061", "60");
    Poll.until("the refund is in", () -> Site.remaining(app, "wide", "127.0.0.1") == 8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void oddApiKeysAreLimitedApartAndNeverEchoed(String store) {
    RunningApp app = apps.afresh(store);
    String large = "k".repeat(7000);
    for (String key :
        List.of(
            large + "1", large + "2", "{tag}a", "{tag}b", "}key{", "\"it's\"", "ip:127.0.0.1")) {
      assertThat(app.get("/keys", "X-API-Key", key).statusCode()).isEqualTo(200);
      HttpResponse<String> refused = app.get("/keys", "X-API-Key", key);
      assertThat(refused.statusCode()).isEqualTo(429);
      assertThat(refused.body() + refused.headers().map()).doesNotContain(key);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void nonAsciiApiKeysAreLimitedApart(String store) throws IOException {
    RunningApp app = apps.afresh(store);
    assertThat(rawAnswer(app, "clé")).startsWith("HTTP/1.1 200");
    assertThat(rawAnswer(app, "clè")).startsWith("HTTP/1.1 200");
    assertThat(rawAnswer(app, "clé")).startsWith("HTTP/1.1 429").doesNotContain("clé");
  }

  /** The JDK's client sends ASCII only. */
  private static String rawAnswer(RunningApp app, String key) throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
      String request =
          "GET /keys HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nX-API-Key: "
              + key
              + "\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void aBlankApiKeyIsMissingAndARepeatedOneIsItsFirstValue(String store) {
    RunningApp app = apps.afresh(store);
    assertThat(app.statuses(2, "/keys")).containsExactly(200, 429);
    assertThat(app.get("/keys", "X-API-Key", " ").statusCode()).isEqualTo(429);
    assertThat(app.get("/keys", "X-API-Key", "a").statusCode()).isEqualTo(200);
    assertThat(app.get("/keys", "X-API-Key", "a", "X-API-Key", "b").statusCode()).isEqualTo(429);
  }
}
