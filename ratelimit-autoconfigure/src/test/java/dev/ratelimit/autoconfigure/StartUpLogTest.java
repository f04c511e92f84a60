package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.variables;
import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.testsupport.SharedRedis;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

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
  void aRuleThatDeclinesALeaseIsNotSaidToHaveOne(CapturedOutput log) {
    start(Setup.with(yaml("ratelimit.rules.api: { limit: 1, window: 1s, lease: none }")));
    assertThat(log).contains("Rule 'api'").doesNotContain("its lease has no effect");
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
        .contains("Rule 'idle' has no paths and no annotation names it")
        .doesNotContain("/**");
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
  void warnsOfTheServletPath(CapturedOutput log) {
    start(
        Setup.with(yaml("ratelimit.rules.api: { limit: 1, window: 1, paths: /mvc/a }"))
            .withPropertyValues("spring.mvc.servlet.path=/mvc"));
    assertThat(log).contains("has the path /mvc/a, but paths leave out Spring MVC's servlet path");
  }

  @Test
  void warnsOfRedisKeysWithNoPrefixOfTheirOwn(CapturedOutput log) {
    WebApplicationContextRunner runner =
        Setup.with(yaml("ratelimit.rules.api: { limit: 1, window: 1, paths: /a, store: redis }"))
            .withBean(
                LettuceConnectionFactory.class,
                () -> new LettuceConnectionFactory(SharedRedis.host(), SharedRedis.port()));
    start(runner.withPropertyValues("spring.application.name=shop"));
    start(runner.withPropertyValues("ratelimit.redis.key-prefix=shop"));
    assertThat(log).doesNotContain("Neither spring.application.name");
    start(runner);
    assertThat(log).contains("Neither spring.application.name nor ratelimit.redis.key-prefix");
  }

  @Test
  void givesEachRulesPlaceAndWarnsOfOneThatMissesLogins(CapturedOutput log) {
    start(
        Setup.with(
                yaml(
                    """
                    ratelimit.rules:
                      text: { limit: 1, window: 1, paths: /login, when: "#request.queryString != 'security'" }
                      bean: { limit: 1, window: 1, paths: /login, when: "@office.equals(#request)" }
                      failed: { limit: 1, window: 1, paths: /api, key: user-id, count: failures }
                      user: { limit: 1, window: 1, paths: /api, key: user-id }
                    """))
            .withBean("office", Object.class)
            .withBean(LimiterConfiguration.SECURITY_FILTER, Object.class));
    assertThat(log.toString())
        .containsPattern("Rule 'text': .*decided=before Spring Security")
        .containsPattern("Rule 'user': .*decided=after Spring Security")
        .contains("Rule 'bean' is decided after Spring Security, because its 'when'")
        .contains("Rule 'failed' is decided after Spring Security, because its 'key'")
        .doesNotContain("Rule 'text' is", "Rule 'user' is");
  }

  static class Signed {
    @RateLimited(limit = 1, window = "1s", key = "#p0 + '${token}'")
    void call(String name) {}
  }

  @Test
  void showsNoApiKeyAndNoQuotedText(CapturedOutput log) {
    start(
        Setup.with(
                yaml(
                    """
                    token: s3cret
                    ratelimit.rules:
                      a: { limit: 1, window: 1, key: client-id, tier-by: client-id, tiers.s3cret.limit: 2 }
                      b: { limit: 1, window: 1, key: "param:k", tier-by: "param:k", tiers.s3cret.limit: 2 }
                      c: { limit: 1, window: 1, tier-by: "header:Plan", tiers.pro.limit: 2 }
                      d: { limit: 1, window: 1, when: "#request.queryString != 'it''s ${token}'" }
                    """))
            .withBean(Signed.class));
    assertThat(log)
        .contains("tiers={#1=2}", "tiers={pro=2}", "when=#request.queryString != '***',")
        .doesNotContain("s3cret");
  }

  @Test
  void warnsOfPathsWithoutAWebLayer(CapturedOutput log) {
    Setup.PLAIN
        .withPropertyValues(
            "ratelimit.rules.a.limit=1", "ratelimit.rules.a.window=1", "ratelimit.rules.a.paths=/a")
        .run(context -> assertThat(log).contains("Rule 'a' has paths, but this is not a web"));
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
            "Accepted: a whole number from 0 to 1000000000;")
        .doesNotContain("\tat org.springframework");
  }
}
