package dev.ratelimit.it.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Edits the application's file and refreshes it, as POST /actuator/refresh does. */
@ExtendWith(OutputCaptureExtension.class)
class RefreshTest {

  private static final String REPORTS = "reports: { limit: 1, window: 1h }";

  @TempDir static Path folder;
  private static RunningApp app;

  @RestController
  static class Pages {
    @GetMapping({"/a", "/b"})
    String page() {
      return "page";
    }

    @RateLimited("reports")
    @GetMapping("/reports")
    String reports() {
      return "reports";
    }
  }

  @BeforeAll
  static void start() throws IOException {
    write(REPORTS);
    app =
        new RunningApp(
            List.of(RunningApp.Open.class, Pages.class, SettableClock.class),
            "ratelimit.redis.timeout=30s\nspring.config.location=" + folder.toUri());
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @BeforeEach
  void forgetUsage() {
    app.bean(RateLimiter.class).resetAll();
  }

  private static void write(String... rules) throws IOException {
    Files.writeString(
        folder.resolve("application.yml"), "ratelimit.rules:\n  " + String.join("\n  ", rules));
  }

  private static void refresh(String... rules) throws IOException {
    write(rules);
    app.bean(ContextRefresher.class).refreshEnvironment();
  }

  private static long admitted(int requests, String path) {
    List<Integer> statuses = app.statuses(requests, path);
    assertThat(statuses).isSubsetOf(200, 429);
    return Collections.frequency(statuses, 200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis"})
  void aNewLimitKeepsUsageAndANewWindowOrAlgorithmDoesNot(String store) throws IOException {
    String api = "api: { paths: /a, store: " + store + ", %s }";
    refresh(REPORTS, api.formatted("limit: 10, window: 1h"));
    assertThat(admitted(4, "/a")).isEqualTo(4);
    refresh(REPORTS, api.formatted("limit: 5, window: 1h"));
    assertThat(admitted(3, "/a")).isEqualTo(1);
    refresh(REPORTS, api.formatted("limit: 7, window: 60m"));
    assertThat(admitted(4, "/a")).isEqualTo(2);
    refresh(REPORTS, api.formatted("limit: 3, window: 2h"));
    assertThat(admitted(4, "/a")).isEqualTo(3);
    refresh(REPORTS, api.formatted("limit: 3, window: 2h, algorithm: token-bucket"));
    assertThat(admitted(4, "/a")).isEqualTo(3);
  }

  @Test
  void rulesComeAndGoAndAnnotationsFollow() throws IOException {
    refresh(REPORTS, "a: { paths: /a, limit: 0, window: 1h }");
    assertThat(List.of(admitted(3, "/a"), admitted(3, "/b"), admitted(3, "/reports")))
        .containsExactly(0L, 3L, 1L);
    refresh(
        "- { name: reports, limit: 3, window: 1h }",
        "- { name: b, paths: /b, limit: 1, window: 1h }");
    assertThat(List.of(admitted(3, "/a"), admitted(3, "/b"), admitted(3, "/reports")))
        .containsExactly(3L, 1L, 2L);
    assertThat(
            app.bean(MeterRegistry.class)
                .get("ratelimit.decisions")
                .tags("rule", "b", "outcome", "denied")
                .counter()
                .count())
        .isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      reports: { limit: 1, window: 1h, paths: "/x/{" }  | ratelimit.rules.reports.paths = '/x/{'
      reports: { limit: many, window: 1h }              | ratelimit.rules.reports.limit = 'many'
      reports: { limit: "${UNSET}", window: 1h }        | a placeholder has no value
      renamed: { limit: 1, window: 1h }                 | Pages.reports = 'reports': there is no such rule
      """)
  void anInvalidEditChangesNothingAndSaysWhy(String edit, String reason, CapturedOutput log)
      throws IOException {
    refresh(REPORTS, "api: { paths: /a, limit: 1, window: 1h }");
    refresh(edit, "api: { paths: /a, limit: 100, window: 1h }");
    assertThat(log).contains("The rate limit rules in force stay as they are", reason);
    assertThat(admitted(3, "/a")).isEqualTo(1);
    assertThat(admitted(3, "/reports")).isEqualTo(1);
  }

  @Test
  void aChangedSettingAsksForARestart(CapturedOutput log) throws IOException {
    refresh(REPORTS + "\nratelimit.enabled: false");
    assertThat(log).contains("the other settings need a restart");
    assertThat(admitted(3, "/reports")).isEqualTo(1);
  }

  @Test
  void aRequestSeesTheOldRulesOrTheNewButNeverAMixture() throws IOException {
    // Each generation refuses by another rule, so only a mixture or a gap would admit.
    String rule = "%s: { paths: /a, limit: %d, window: 1h }";
    refresh(REPORTS, rule.formatted("x", 0), rule.formatted("y", 1000000));
    var swapping = new AtomicBoolean(true);
    CompletableFuture<Set<Integer>> seen =
        CompletableFuture.supplyAsync(
            () -> {
              Set<Integer> statuses = new HashSet<>();
              do {
                statuses.addAll(app.statuses(5, "/a"));
              } while (swapping.get());
              return statuses;
            });
    try {
      for (int i = 1; i <= 20; i++) {
        refresh(
            REPORTS,
            rule.formatted("x", i % 2 * 1000000),
            rule.formatted("y", (i + 1) % 2 * 1000000));
      }
    } finally {
      swapping.set(false);
    }
    assertThat(seen.join()).containsExactly(429);
  }
}
