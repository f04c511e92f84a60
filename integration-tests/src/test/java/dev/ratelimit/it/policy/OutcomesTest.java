package dev.ratelimit.it.policy;

import static dev.ratelimit.it.policy.Site.basic;
import static dev.ratelimit.it.policy.Site.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.it.policy.PaidApi.Endpoints;
import dev.ratelimit.it.policy.PaidApi.Passwords;
import dev.ratelimit.testsupport.Poll;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;

/** Rules that count failures or successes, and blocks. */
class OutcomesTest {

  private static final String ADDRESS = "127.0.0.1";

  static Stream<Arguments> logins() {
    return Site.stores()
        .flatMap(
            site ->
                Stream.of("/login", "/own/login", "/me", "/own/me")
                    .map(path -> Arguments.of(site, path)));
  }

  private static CompletableFuture<HttpResponse<String>> logIn(
      Site site, String path, String password) {
    return path.endsWith("/me")
        ? site.app().sendAsync("GET", path, "", basic("ann", password))
        : site.app()
            .sendAsync(
                "POST",
                path,
                "username=ann&password=" + password,
                "Content-Type",
                "application/x-www-form-urlencoded");
  }

  private static HttpResponse<String> tryOnce(Site site, String path, String password) {
    HttpResponse<String> response = logIn(site, path, password).join();
    site.awaitIdle();
    return response;
  }

  @ParameterizedTest
  @MethodSource("logins")
  void goodLoginsAreFreeAndParallelGuessesCannotSlipThrough(Site site, String path) {
    site.afresh();
    for (int i = 0; i < 10; i++) {
      HttpResponse<String> response = tryOnce(site, path, "right");
      assertThat(response.statusCode()).isLessThan(400);
      assertThat("" + header(response, "Location")).doesNotContain("error");
    }
    assertThat(site.remaining("login", ADDRESS)).isEqualTo(3);

    Passwords passwords = site.bean(Passwords.class);
    passwords.checks.set(0);
    passwords.gate = new CompletableFuture<>();
    var guesses = Stream.generate(() -> logIn(site, path, "wrong")).limit(20).toList();
    try {
      Poll.until(
          "each guess is answered or held",
          () -> guesses.stream().filter(Future::isDone).count() + passwords.checks.get() >= 20);
      assertThat(passwords.checks).hasValue(3);
    } finally {
      passwords.gate.complete(null);
    }
    assertThat(
            guesses.stream().map(CompletableFuture::join).filter(each -> each.statusCode() == 429))
        .hasSize(17)
        .allMatch(each -> header(each, "Retry-After").equals("1"));
    site.awaitIdle();

    HttpResponse<String> blocked = tryOnce(site, path, "right");
    assertThat(blocked.statusCode()).isEqualTo(429);
    assertThat(header(blocked, "Retry-After")).isEqualTo("900");
    site.advance(Duration.ofMinutes(15));
    assertThat(tryOnce(site, path, "right").statusCode()).isLessThan(400);
  }

  @EachStoreAndWay
  void anErrorStatusOrAnExceptionIsAFailure(Site site, String way) {
    for (String end : List.of("400", "503", "handled", "unhandled")) {
      site.afresh();
      site.get(way + "/failures?end=" + end);
      site.get(way + "/successes?end=" + end);
      assertThat(site.remaining("failures", ADDRESS)).as(end).isEqualTo(1);
      assertThat(site.remaining("successes", ADDRESS)).as(end).isEqualTo(2);
    }
  }

  @EachStoreAndWay
  void anythingElseIsASuccess(Site site, String way) {
    assertThat(site.admitted(way + "/failures?end=302")).isEqualTo(8);
    assertThat(site.admitted(way + "/successes")).isEqualTo(2);
  }

  @EachStoreAndWay
  void anAsyncRequestSettlesWhenItCompletes(Site site, String way) throws Exception {
    var pending = site.bean(Endpoints.class).pending();
    var failing = site.app().sendAsync("GET", way + "/failures/later", "");
    var failure = pending.poll(30, TimeUnit.SECONDS);
    var succeeding = site.app().sendAsync("GET", way + "/failures/later", "");
    var success = pending.poll(30, TimeUnit.SECONDS);
    assertThat(header(site.get(way + "/failures"), "Retry-After")).isEqualTo("1");

    failure.complete(ResponseEntity.status(502).build());
    assertThat(failing.join().statusCode()).isEqualTo(502);
    assertThat(site.remaining("failures", ADDRESS)).isZero();
    success.complete(ResponseEntity.ok("done"));
    assertThat(succeeding.join().statusCode()).isEqualTo(200);
    Poll.until("the success is refunded", () -> site.remaining("failures", ADDRESS) > 0);
    assertThat(site.remaining("failures", ADDRESS)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"sliding-window-log", "sliding-window-counter", "fixed-window", "token-bucket"})
  void everyAlgorithmThatDoesNotPaceCountsFailures(String algorithm) {
    Site.stores()
        .forEach(
            site -> {
              site.afresh();
              assertThat(site.admitted("/filter/" + algorithm)).isEqualTo(8);
              assertThat(site.admitted("/filter/" + algorithm + "?end=404")).isEqualTo(2);
              assertThat(header(site.get("/filter/" + algorithm), "Retry-After")).isEqualTo("900");
            });
  }

  @EachStoreAndWay
  void aBlockedClientPassesAtThePromisedTimeAndNoSooner(Site site, String way) {
    assertThat(site.admitted(way + "/block")).isEqualTo(2);
    site.advance(Duration.ofSeconds(100));
    HttpResponse<String> blocked = site.get(way + "/block");
    assertThat(header(blocked, "Retry-After")).isEqualTo("800");
    assertThat(header(blocked, "X-RateLimit-Remaining")).isEqualTo("0");
    assertThat(header(blocked, "X-RateLimit-Reset"))
        .isEqualTo("" + (PaidApi.START.getEpochSecond() + 900));
    site.advance(Duration.ofMillis(799_999));
    assertThat(header(site.get(way + "/block"), "Retry-After")).isEqualTo("1");
    site.advance(Duration.ofMillis(1));
    assertThat(site.admitted(way + "/block")).isEqualTo(2);
  }

  @Test
  void aBlockIsSharedBetweenInstancesAndAResetLiftsItOnBoth() {
    Site one = Site.REDIS.afresh();
    Site other = Site.REDIS_TWIN.afresh();
    assertThat(one.admitted("/filter/block")).isEqualTo(2);
    assertThat(one.limiter().peek("block", ADDRESS).status()).isEqualTo(Decision.Status.BLOCKED);
    one.advance(Duration.ofSeconds(100));
    other.advance(Duration.ofSeconds(100));
    assertThat(header(other.get("/annotation/block"), "Retry-After")).isEqualTo("800");

    one.limiter().reset("block", ADDRESS);
    other.advance(Duration.ofSeconds(1));
    assertThat(other.admitted("/filter/block")).isEqualTo(2);
  }
}
