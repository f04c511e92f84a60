package dev.ratelimit.it.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.RedisProcess;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(600)
class RedisOutageOverHttpTest {

  private static final String RULES =
      """
      ratelimit.rules.open.paths=/open
      ratelimit.rules.open.limit=2
      ratelimit.rules.open.window=1m
      ratelimit.rules.open.failure-policy=open
      ratelimit.rules.closed.paths=/closed
      ratelimit.rules.closed.limit=2
      ratelimit.rules.closed.window=1m
      ratelimit.rules.closed.failure-policy=closed
      ratelimit.rules.local.paths=/local
      ratelimit.rules.local.limit=2
      ratelimit.rules.local.window=1m
      ratelimit.rules.wide.paths=/wide
      ratelimit.rules.wide.limit=500
      ratelimit.rules.wide.window=1h
      """;

  @AutoClose private final RedisProcess redis = RedisProcess.reserve();

  private static void awaitStore(RunningApp app) {
    Poll.until("the store is up", Duration.ofSeconds(15), app.bean(StoreHealth.class)::isUp);
  }

  private static List<Integer> atOnce(RunningApp app, int requests) {
    return Stream.generate(() -> app.sendAsync("GET", "/wide", ""))
        .limit(requests)
        .toList()
        .stream()
        .map(response -> response.join().statusCode())
        .toList();
  }

  @Test
  void absentAtStartAndLaterFrozen() throws InterruptedException {
    try (RunningApp app = PlainApp.start(redis, RULES + "management.health.redis.enabled=false")) {
      assertThat(app.statuses(3, "/open")).containsExactly(200, 200, 200);
      assertThat(app.statuses(3, "/closed")).containsExactly(503, 503, 503);
      assertThat(app.statuses(3, "/local")).containsExactly(200, 200, 429);
      HttpResponse<String> unavailable = app.get("/closed");
      assertThat(unavailable.headers().map())
          .containsKey("retry-after")
          .doesNotContainKey("x-ratelimit-limit");
      assertThat(app.get("/open").headers().map()).doesNotContainKey("x-ratelimit-limit");
      assertThat(app.get("/actuator/health").body()).contains("\"status\":\"UP\"");

      redis.restart();
      awaitStore(app);
      assertThat(app.statuses(3, "/closed")).containsExactly(200, 200, 429);

      assertThat(atOnce(app, 64)).containsOnly(200);
      redis.freeze();
      long start = System.nanoTime();
      assertThat(atOnce(app, 64)).containsOnly(200);
      // Generous for a busy machine: the client's own timeout would be a minute.
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(30));
      assertThat(app.bean(RateLimiter.class).tryAcquireAsync("wide", Ports.LOOPBACK)).isDone();

      // A call expires, on Redis's own clock, after twice the timeout.
      Thread.sleep(600);
      redis.thaw();
      awaitStore(app);
      assertThat(app.get("/wide").headers().firstValue("X-RateLimit-Remaining")).hasValue("435");
    }
  }

  @Test
  void aCrowdAtStartIsCountedExactly() {
    redis.restart();
    try (RunningApp app = PlainApp.start(redis, RULES)) {
      List<Integer> statuses = Crowd.statuses(256, 4, connection -> app.port(), "/wide");

      assertThat(Collections.frequency(statuses, 200)).isEqualTo(500);
      assertThat(Collections.frequency(statuses, 429)).isEqualTo(524);
      assertThat(app.bean(MeterRegistry.class).get("ratelimit.fallbacks").counters())
          .allMatch(counter -> counter.count() == 0);
    }
  }
}
