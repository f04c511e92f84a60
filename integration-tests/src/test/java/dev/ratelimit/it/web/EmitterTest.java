package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import jakarta.servlet.Filter;
import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/** The ways in which only a servlet's stream can end. */
@Tag("every-server")
class EmitterTest {
  private static final String KEY = "X-API-Key";

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          store ->
              Site.open(
                  rule("streams", "paths=/read/** key=client-id algorithm=concurrency limit=2")
                      + rule("reads", "paths=/read/** key=client-id limit=3 count=successes")
                      + rule("errors", "paths=/read/** key=client-id limit=3 count=failures")
                      + "ratelimit.store="
                      + store,
                  Emitters.class));

  @RestController
  static class Emitters {

    volatile SseEmitter emitter;
    final Semaphore mayReturn = new Semaphore(0);

    @Bean
    FilterRegistrationBean<Filter> slowAroundTheLimiter() {
      return slowToReturn("around", -1000);
    }

    @Bean
    FilterRegistrationBean<Filter> slowWithinTheLimiter() {
      return slowToReturn("within", 0);
    }

    /** Keeps the server's thread in the request, as a busy machine may. */
    private FilterRegistrationBean<Filter> slowToReturn(String place, int order) {
      var registration =
          new FilterRegistrationBean<Filter>(
              (request, response, chain) -> {
                chain.doFilter(request, response);
                if (place.equals(request.getParameter("slow"))) {
                  mayReturn.acquireUninterruptibly();
                }
              });
      registration.setOrder(order);
      return registration;
    }

    @GetMapping("/read/emitter")
    SseEmitter emitter(@RequestParam("timeout") long timeoutMillis) throws IOException {
      emitter = new SseEmitter(timeoutMillis);
      emitter.send("word");
      return emitter;
    }
  }

  private static void awaitRemaining(RunningApp app, String rule, long expected) {
    Poll.until(
        rule + " has " + expected + " left", () -> Site.remaining(app, rule, "k") == expected);
  }

  @Test
  void anEmitterThatTimesOutHasBeenRead() {
    RunningApp app = apps.afresh("memory");
    app.sendAsync("GET", "/read/emitter?timeout=100", "", KEY, "k")
        .handle((read, cutOff) -> null)
        .join();
    awaitRemaining(app, "streams", 2);
    awaitRemaining(app, "errors", 3);
    assertThat(Site.remaining(app, "reads", "k")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"nowhere", "around", "within"})
  void soHasOneWhoseClientHangsUp(String slow) throws IOException {
    RunningApp app = apps.afresh("memory");
    app.bean(Emitters.class).mayReturn.drainPermits();
    try (Socket socket = Streams.request(app, "/read/emitter?timeout=0&slow=" + slow, "k")) {
      socket.getInputStream().read();
      socket.setSoLinger(true, 0);
    }
    SseEmitter emitter = app.bean(Emitters.class).emitter;
    Poll.until(
        "a write finds the client gone", () -> catchThrowable(() -> emitter.send("word")) != null);
    app.bean(Emitters.class).mayReturn.release();
    awaitRemaining(app, "streams", 2);
    awaitRemaining(app, "errors", 3);
    assertThat(Site.remaining(app, "reads", "k")).isEqualTo(2);
  }
}
