package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class WebFluxStartUpTest {
  private final ReactiveWebApplicationContextRunner webFlux =
      new ReactiveWebApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
          .withPropertyValues(
              "ratelimit.rules.api.paths=/shop/**",
              "ratelimit.rules.api.limit=1",
              "ratelimit.rules.api.window=1m");

  @Test
  void aPathRuleIsReportedWithNoWarning(CapturedOutput log) {
    webFlux.run(context -> assertThat(log).contains("Rule 'api':").doesNotContain("Rule 'api' "));
  }

  @Test
  void aPathThatRepeatsTheBasePathIsWarnedOf(CapturedOutput log) {
    webFlux
        .withPropertyValues("spring.webflux.base-path=shop/")
        .run(context -> assertThat(log).contains("paths leave out WebFlux's base path /shop"));
  }

  @ParameterizedTest
  @CsvSource({
    "key=bean:tenant, no ReactiveKeyResolver bean",
    "key=#request.session.id, has no session",
    "actual-cost=#response.bufferSize, has no bufferSize",
    "paths=/a**, whole segment"
  })
  void whatCouldNotWorkHereStopsStartUp(String setting, String cause) {
    webFlux
        .withPropertyValues("ratelimit.rules.api." + setting)
        .run(context -> assertThat(Setup.analysisOf(context.getStartupFailure())).contains(cause));
  }

  @Test
  void soDoesJettysOwnForwarding() {
    var jetty = webFlux.withBean("jettyReactiveWebServerFactory", Object.class);
    String strategy = "server.request.header.forwarded.strategy";
    jetty
        .withPropertyValues(strategy + "=web-server")
        .run(
            context ->
                assertThat(Setup.analysisOf(context.getStartupFailure()))
                    .contains(strategy, "Jetty"));
    jetty
        .withPropertyValues(strategy + "=framework")
        .run(context -> assertThat(context).hasNotFailed());
  }
}
