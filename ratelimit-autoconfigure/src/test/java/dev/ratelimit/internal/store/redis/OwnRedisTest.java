package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.internal.config.RedisUrl;
import dev.ratelimit.internal.config.SettingsReader;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.env.ConfigurableEnvironment;

/** {@code ratelimit.redis.url}: a Redis for the limiter alone. */
@Timeout(120)
class OwnRedisTest {

  @AutoClose private final RedisProcess applications = RedisProcess.start();

  private Instance start(String url) {
    return new Instance(on(applications), "ratelimit.redis.url=" + url, rule("api", 2));
  }

  @Test
  void theUrlGivesUserPasswordAndDatabase() {
    try (var own = RedisProcess.start()) {
      own.command("ACL", "SETUSER", "limiter", "on", ">p@ss/w+rd:", "allkeys", "+@all");
      own.command("ACL", "SETUSER", "default", "-@scripting");
      try (var app = start("redis://limiter:p%40ss%2Fw+rd:@" + own.address() + "/4")) {
        assertThat(app.ask(3, "api", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
        assertThat(Server.info(own, "db4:keys=")).isEqualTo(1);

        app.limiter().resetAll();
        assertThat(Server.info(own, "db4:keys=")).isZero();
        assertThat(Server.info(applications, "cmdstat_evalsha:calls=")).isZero();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "redis://my_redis, false, my_redis, 6379, 0",
    "rediss://cache.example:6380/, true, cache.example, 6380, 0",
    "redis://[::1]:7000/12, false, ::1, 7000, 12"
  })
  void allButTheHostIsOptional(String url, boolean tls, String host, int port, int database) {
    assertThat(RedisUrl.parse(url)).isEqualTo(new RedisUrl(tls, "", "", host, port, database));
  }

  @ParameterizedTest
  @ValueSource(strings = {"REDIS://:hunter2@", "redis://hunter2@", "redis://default:hunter2@"})
  void aWrongPasswordIsNamedButNotShown(String start) {
    try (var own = RedisProcess.start("--requirepass", "other");
        var logs = new Logs();
        var app = start(start + own.address())) {
      logs.awaitOutageNaming("WRONGPASS");
      assertThat(
              logs.lines().toString()
                  + SettingsReader.read(app.bean(ConfigurableEnvironment.class)))
          .doesNotContain("hunter2");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "url=http://:hunter2@127.0.0.1",
        "url=:hunter2@127.0.0.1:1",
        "url=redis://:hunter2@127.0.0.1:99999",
        "url=redis://:hunter2@127.0.0.1:1/first",
        "url=redis://:hunter2%zz@127.0.0.1:1",
        "url=redis://127.0.0.1:1?password=hunter2",
        "uri=redis://:hunter2@127.0.0.1:1"
      })
  void aMistakeStopsStartUpWithoutShowingThePassword(String setting) {
    try (var logs = new Logs()) {
      assertThatThrownBy(() -> new Instance(on(applications), "ratelimit.redis." + setting).close())
          .hasStackTraceContaining("ratelimit.redis.ur")
          .satisfies(
              failure -> {
                var trace = new StringWriter();
                failure.printStackTrace(new PrintWriter(trace));
                assertThat(trace + logs.lines().toString()).doesNotContain("hunter2");
              });
    }
  }
}
