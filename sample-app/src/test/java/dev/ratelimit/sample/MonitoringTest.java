package dev.ratelimit.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The alerts and the dashboard, after a flood and the loss of Redis under a real Prometheus. */
class MonitoringTest {

  private static final Path MONITORING = Path.of("..", "monitoring");

  private static Prometheus prometheus;
  private static RedisProcess redis;
  private static Instance app;

  @BeforeAll
  static void floodThenLoseRedis(@TempDir Path directory) throws IOException {
    var clock = new SettableClock();
    int port = Ports.free();
    prometheus = new Prometheus(directory, MONITORING.resolve("alerts.yaml"), port);
    redis = RedisProcess.start();
    app =
        Instance.onRedis(
            redis.host(),
            redis.port(),
            Map.of("clock", clock),
            "server.port=" + port,
            "ratelimit.rules.flood.exclude-paths=/actuator/**",
            "ratelimit.rules.hourly.failure-policy=open");
    prometheus.await("ratelimit_store_up == 1");

    for (int i = 0; i < 400; i++) {
      app.get("/api/greeting");
    }
    redis.kill();
    clock.advance(Duration.ofSeconds(1));
    app.get("/api/greeting");
    prometheus.await("ratelimit_fallbacks_total > 0");
  }

  @AfterAll
  static void stop() {
    prometheus.close();
    app.close();
    redis.close();
  }

  @Test
  void theAlertsPassTheirOwnTests() throws Exception {
    Process promtool =
        new ProcessBuilder("promtool", "test", "rules", "alerts-test.yaml")
            .directory(MONITORING.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);

    assertThat(promtool.waitFor()).as(output).isZero();
  }

  @ParameterizedTest
  @MethodSource
  void everyAlertIsRaised(String alert) {
    String raised = "ALERTS{job='sample', alertname='" + alert + "'}";
    assertThat(prometheus.await(raised)).containsOnly(1.0);
  }

  static Stream<String> everyAlertIsRaised() throws IOException {
    String rules = Files.readString(MONITORING.resolve("alerts.yaml"));
    return Pattern.compile("- alert: (\\w+)").matcher(rules).results().map(name -> name.group(1));
  }

  @ParameterizedTest
  @MethodSource
  void everyPanelHasNumbers(String query) {
    assertThat(prometheus.await(query)).allMatch(Double::isFinite);
  }

  static Stream<String> everyPanelHasNumbers() throws IOException {
    return dashboardQueries("$.panels[*].targets[*].expr");
  }

  @ParameterizedTest
  @MethodSource
  void everyVariableHasChoices(String query) {
    Matcher call = Pattern.compile("label_values\\((.+), (\\w+)\\)").matcher(query);

    assertThat(call.matches()).isTrue();
    assertThat(prometheus.labelValues(call.group(1), call.group(2))).isNotEmpty();
  }

  static Stream<String> everyVariableHasChoices() throws IOException {
    return dashboardQueries("$.templating.list[?(@.type == 'query')].query");
  }

  @Test
  void theLoginRuleFailsClosedWhileTheApplicationStaysHealthy() {
    assertThat(app.logIn("free", "password").statusCode()).isEqualTo(503);
    assertThat(app.get("/actuator/health").statusCode()).isEqualTo(200);
  }

  /** Fills in the variables as Grafana does. */
  private static Stream<String> dashboardQueries(String jsonPath) throws IOException {
    List<String> queries = JsonPath.read(MONITORING.resolve("dashboard.json").toFile(), jsonPath);
    return queries.stream()
        .map(query -> query.replace("$__rate_interval", "5m").replaceAll("\\$(job|rule)", ".+"));
  }
}
