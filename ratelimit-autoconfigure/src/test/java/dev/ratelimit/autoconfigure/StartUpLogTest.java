package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.variables;
import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimited;
import dev.ratelimit.rule.InvalidConfigurationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class StartUpLogTest {

  static class Reports {
    @RateLimited("reports")
    void monthly() {}
  }

  @ImportAutoConfiguration(RateLimitAutoConfiguration.class)
  static class Application {}

  private static void start(WebApplicationContextRunner runner) {
    runner.run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void listsEachRuleAndWarnsOfOneThatAppliesNowhere(CapturedOutput log) {
    start(
        Setup.with(
                yaml(
                    """
                ratelimit.rules:
                  api: { limit: 100, window: 60, paths: /api/** }
                  reports: { limit: 10, window: 1h, key: global }
                  idle: { limit: 1, window: 1s, lease: 5 }
                """))
            .withBean(Reports.class));
    assertThat(log)
        .contains(
            "Rate limiting with the memory store and 3 rule(s)",
            "Rule 'api': {limit=100, window=1m, key=ip-address, algorithm=sliding-window, paths=[/api/**]",
            "annotated=[StartUpLogTest.Reports.monthly]",
            "Rule 'idle' is kept in memory, where its lease has no effect")
        .doesNotContain("not eligible for getting processed");
    assertThat(log.toString().lines().filter(line -> line.contains("WARN")))
        .singleElement()
        .asString()
        .contains("Rule 'idle' has no paths and no annotation names it", "paths: /**");
  }

  @Test
  void warnsOfNoRules(CapturedOutput log) {
    start(Setup.with(yaml("ratelimiter.rules.api.limit: 5")));
    assertThat(log).contains("Nothing is limited: add rules under ratelimit.rules");
  }

  @Test
  void warnsOfAContextPathAndOfAUserThatNobodyAuthenticates(CapturedOutput log) {
    start(
        Setup.with(
            yaml(
                """
        server.servlet.context-path: /shop
        ratelimit.rules.api: { limit: 1, window: 1, key: user-id, paths: [/shop/api/**, /shopping] }
        """)));
    assertThat(log)
        .contains("has the path /shop/api/**, but paths leave out the context path /shop")
        .contains("reads the user, but Spring Security is not set up")
        .doesNotContain("has the path /shopping");
  }

  @Test
  void warnsOfPathsWithoutAWebLayer(CapturedOutput log) {
    Setup.PLAIN
        .withPropertyValues(
            "ratelimit.rules.a.limit=1", "ratelimit.rules.a.window=1", "ratelimit.rules.a.paths=/a")
        .run(context -> assertThat(log).contains("Rule 'a' has paths, but this is not a servlet"));
  }

  @Test
  void warnsOfAnUnknownVariableButNotOfKubernetes(CapturedOutput log) {
    start(
        Setup.with(
            variables(
                "RATELIMIT_STOR=redis",
                "RATELIMIT_FAILURE_POLICY=open",
                "RATELIMIT_SERVICE_HOST=10.0.0.1",
                "RATELIMIT_REDIS_PORT=tcp://10.0.0.2:6379",
                "RATELIMIT_PORT_80_TCP_PROTO=tcp")));
    assertThat(log.toString().lines().filter(line -> line.contains("is no setting")))
        .singleElement()
        .asString()
        .contains("RATELIMIT_STOR ");
  }

  @Test
  void bootPrintsAMistakeInPlaceOfAStackTrace(CapturedOutput log) {
    var application = new SpringApplication(Application.class);
    application.setWebApplicationType(WebApplicationType.NONE);
    assertThatThrownBy(() -> application.run("--ratelimit.rules.api.limit=ten"))
        .hasRootCauseInstanceOf(InvalidConfigurationException.class);
    assertThat(log)
        .contains(
            "APPLICATION FAILED TO START",
            "ratelimit.rules.api.limit = 'ten': cannot be read.",
            "Accepted: a whole number from 0 to 1000000000.")
        .doesNotContain("\tat org.springframework");
  }
}
