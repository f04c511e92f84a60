package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The clock stands still, so each request's delay is exact however late it arrives. */
class PacingTest {

  private static final String RULES =
      rule("paced", "paths=/filter algorithm=leaky-bucket limit=5 window=1s")
          + rule("slow", "paths=/slow algorithm=leaky-bucket limit=60 burst=100 max-wait=2m");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(settings -> Site.open(RULES + settings, Handlers.class));

  @RestController
  static class Handlers {
    @RateLimited("paced")
    @GetMapping("/annotation")
    String paced() {
      return "ok";
    }
  }

  @ParameterizedTest
  @CsvSource({"memory,/filter", "redis,/annotation"})
  void requestsAreHeldForOneMoreIntervalEach(String store, String path) {
    RunningApp app = apps.afresh("ratelimit.store=" + store);
    app.get("/warm-up");
    long start = System.nanoTime();
    List<CompletableFuture<Long>> answers =
        Stream.generate(() -> app.sendAsync("GET", path, ""))
            .limit(4)
            .map(
                answer ->
                    answer.thenApply(
                        response ->
                            response.statusCode() == 200
                                ? (System.nanoTime() - start) / 1_000_000
                                : -1))
            .toList();

    List<Long> millis = answers.stream().map(CompletableFuture::join).sorted().toList();
    for (int i = 0; i < millis.size(); i++) {
      assertThat(millis.get(i)).isGreaterThanOrEqualTo(200L * i);
    }
  }

  @Tag("servlet")
  @Tag("every-server")
  @Test
  void byDefaultHalfOfTheServersThreadsStayFree() {
    String threads =
        System.getProperty("expected.server", "Tomcat").equals("Jetty")
            ? "server.jetty.threads.max=16"
            : "server.tomcat.threads.max=16";
    assertHoldsAtMost(8, threads);
  }

  @Test
  void maxWaitingBoundsTheRequestsHeld() {
    assertHoldsAtMost(2, "ratelimit.max-waiting=2");
  }

  /**
   * One key gets half the seats. Thirty permits are taken first, so that no held request is
   * released during the test.
   */
  private static void assertHoldsAtMost(int seats, String settings) {
    try (RunningApp app = Site.open(RULES + settings)) {
      app.bean(RateLimiter.class).tryAcquire("slow", "127.0.0.1", 30);
      List<CompletableFuture<HttpResponse<String>>> flood =
          Stream.generate(() -> app.sendAsync("GET", "/slow", "")).limit(40).toList();
      Poll.until(
          "the rest are refused",
          () -> flood.stream().filter(CompletableFuture::isDone).count() >= 40 - seats / 2);

      assertThat(app.get("/other").statusCode()).isEqualTo(200);
      assertThat(flood.stream().filter(CompletableFuture::isDone).map(CompletableFuture::join))
          .hasSize(40 - seats / 2)
          .allMatch(
              response ->
                  response.statusCode() == 429
                      && response.headers().firstValue("Retry-After").isPresent());
    }
  }
}
