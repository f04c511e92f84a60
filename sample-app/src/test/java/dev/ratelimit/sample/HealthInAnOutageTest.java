package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With Boot's Redis health indicator, as an application has it that only adds the starter. */
@Timeout(300)
class HealthInAnOutageTest {

  /** Far below the minute for which the client waits, yet generous for a busy machine. */
  private static final Duration SOON = Duration.ofSeconds(10);

  /** Lettuce has Boot's reactive indicator, and Jedis the blocking one. */
  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void healthChecksHoldNoThreads(String client) {
    try (var redis = RedisProcess.start();
        var app =
            new Instance(
                Map.of(),
                "ratelimit.store=redis",
                "spring.data.redis.host=" + redis.host(),
                "spring.data.redis.port=" + redis.port(),
                "spring.data.redis.client-type=" + client,
                "spring.data.redis.timeout=60s",
                "management.health.redis.enabled=true",
                "management.endpoint.health.show-components=always",
                "server.tomcat.threads.max=10")) {
      awaitUp(app);
      redis.freeze();

      var checks = Stream.generate(() -> app.send("GET", "/actuator/health")).limit(30).toList();
      assertThat(app.send("GET", "/login")).succeedsWithin(SOON);
      for (var check : checks) {
        assertThat(check).succeedsWithin(SOON).extracting(HttpResponse::statusCode).isEqualTo(503);
      }

      redis.thaw();
      awaitUp(app);
    }
  }

  private static void awaitUp(Instance app) {
    Poll.until(
        "Redis is reported up",
        () -> app.get("/actuator/health").body().contains("\"redis\":{\"status\":\"UP\""));
  }
}
