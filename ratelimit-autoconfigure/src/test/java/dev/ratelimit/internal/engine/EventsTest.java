package dev.ratelimit.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ratelimit.Decision.Status;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.RateLimitEvent.KeyBlocked;
import dev.ratelimit.RateLimitEvent.KeyRefused;
import dev.ratelimit.RateLimitEvent.StoreDown;
import dev.ratelimit.RateLimitEvent.StoreUp;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class EventsTest {

  private static final String RULES =
      """
      api limit=1 window=1m key=client-id failure-policy=open
      none limit=0 window=1m key=client-id
      login limit=1 window=1m block-for=1h
      trial limit=1 window=1m mode=shadow
      closed limit=1 window=1m failure-policy=closed
      local limit=1 window=1m block-for=1h
      closed-trial limit=1 window=1m failure-policy=closed mode=shadow
      """;
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Duration HOUR = Duration.ofHours(1);

  static class Grumpy {
    @EventListener
    void on(StoreUp event) {
      throw new IllegalStateException();
    }
  }

  /** Events come in order, so all earlier ones are in once a marker has arrived. */
  private static List<RateLimitEvent> eventsSoFar(LimitedContext app) {
    var marker = new StoreDown(new Throwable());
    app.bean(DecisionReporter.class).publish(marker);
    Poll.until("the events are in", () -> app.events.contains(marker));
    List<RateLimitEvent> events = new ArrayList<>();
    app.events.drainTo(events);
    events.remove(marker);
    return events;
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void aKeyIsAnnouncedOncePerWindowAndABlockOnce(String store) {
    try (var app = new LimitedContext(store, RULES)) {
      var refused = new KeyRefused("api", "secret", MINUTE, false);
      app.admitted(200, "api", "secret");
      assertThat(eventsSoFar(app)).containsExactly(refused);
      assertThat(refused.toString()).doesNotContain("secret");

      app.clock.advance(MINUTE);
      app.admitted(200, "api", "secret");
      assertThat(eventsSoFar(app)).containsExactly(refused);

      app.limiter.reset("api", "secret");
      app.admitted(2, "api", "secret");
      assertThat(eventsSoFar(app)).containsExactly(refused);

      app.admitted(200, "trial", "203.0.113.5");
      app.admitted(200, "login", "203.0.113.5");
      Poll.until("the block is written", () -> app.events.size() >= 3);
      assertThat(eventsSoFar(app))
          .containsExactlyInAnyOrder(
              new KeyRefused("trial", "203.0.113.5", MINUTE, true),
              new KeyRefused("login", "203.0.113.5", HOUR, false),
              new KeyBlocked("login", "203.0.113.5", HOUR, false));
    }
  }

  @Test
  void aFloodOfKeysMakesNoFloodOfEventsOrLogLinesAndHidesNoBlock(CapturedOutput log) {
    try (var app = new LimitedContext("memory", RULES)) {
      int before = log.length();
      for (int i = 0; i < 100_000; i++) {
        app.limiter.tryAcquire("none", "key-" + i);
      }
      assertThat(eventsSoFar(app)).hasSize(100);
      app.admitted(2, "login", "203.0.113.5");
      assertThat(eventsSoFar(app))
          .containsExactly(new KeyBlocked("login", "203.0.113.5", HOUR, false));
      assertThat(log.toString().substring(before)).doesNotContainIgnoringCase("ratelimit");
    }
  }

  @Test
  void aListenerThatThrowsStopsNoLaterEvent() {
    try (var app = new LimitedContext("memory", RULES, Grumpy.class)) {
      app.bean(DecisionReporter.class).publish(new StoreUp());
      app.admitted(2, "api", "a");
      assertThat(eventsSoFar(app)).contains(new KeyRefused("api", "a", MINUTE, false));
    }
  }

  @Test
  void anOutageIsAnnouncedOnceAndThePoliciesAnswer(CapturedOutput log) {
    try (var redis = RedisProcess.reserve();
        var app =
            new LimitedContext(
                "redis", () -> new LettuceConnectionFactory(redis.host(), redis.port()), RULES)) {
      RateLimiter limiter = app.limiter;
      assertThat(app.admitted(1000, "api", "secret")).isEqualTo(1000);
      assertThat(limiter.tryAcquireAsync("api", "a").join().status()).isEqualTo(Status.FAILED_OPEN);
      assertThat(limiter.tryAcquire("closed", "a").status()).isEqualTo(Status.FAILED_CLOSED);
      assertThat(limiter.peek("closed", "a").status()).isEqualTo(Status.FAILED_CLOSED);
      assertThat(limiter.tryAcquire("closed-trial", "a").allowed()).isTrue();
      assertThatExceptionOfType(RateLimiterUnavailableException.class)
          .isThrownBy(() -> limiter.reset("api", "a"));
      assertThat(eventsSoFar(app)).singleElement().isInstanceOf(StoreDown.class);
      assertThat(log.toString().lines().filter(line -> line.contains("store is down")))
          .hasSizeBetween(1, 3);
      assertThat(log).doesNotContain("secret");

      assertThat(app.admitted(3, "local", "a")).isEqualTo(1);
      assertThat(limiter.peek("local", "a").status()).isEqualTo(Status.BLOCKED);
      assertThat(eventsSoFar(app)).hasSize(2);

      redis.restart();
      Poll.until("Redis decides", () -> !limiter.tryAcquire("api", "b", 0).storeFailed());
      Poll.until("that is announced", () -> !app.events.isEmpty());
      assertThat(eventsSoFar(app)).containsExactly(new StoreUp());
    }
  }
}
