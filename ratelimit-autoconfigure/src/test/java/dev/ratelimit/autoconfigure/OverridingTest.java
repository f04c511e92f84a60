package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.failureOf;
import static dev.ratelimit.autoconfigure.Setup.rulesOf;
import static dev.ratelimit.autoconfigure.Setup.variables;
import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.internal.rule.LiveRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;

/** Rules spread over profiles and environment variables. */
class OverridingTest {

  private static final String MAP =
      """
      ratelimit.rules:
        api: { limit: 1, window: 1m, paths: [/a, /b] }
        login-ip: { limit: 2, window: 1m, tier-by: role, tiers: { free_trial: { limit: 3 } } }
      """;

  private static final String LIST =
      """
      ratelimit.rules:
        - { name: api, limit: 1, window: 1m, paths: [/a, /b] }
        - { name: login-ip, limit: 2, window: 1m, tier-by: role, tiers: { free_trial: { limit: 3 } } }
      """;

  private static List<String> limits(List<Map<String, Object>> rules) {
    return rules.stream().map(rule -> rule.get("name") + "=" + rule.get("limit")).toList();
  }

  @Test
  void aProfileChangesOnePropertyAndAddsARule(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("application.yml"), MAP);
    Files.writeString(
        folder.resolve("application-prod.properties"),
        """
        ratelimit.rules.loginIp.limit=20
        ratelimit.rules.flood.limit=30
        ratelimit.rules.flood.window=1
        """);
    Setup.PLAIN
        .withPropertyValues(
            "spring.config.location=" + folder.toUri(), "spring.profiles.active=prod")
        .withInitializer(new ConfigDataApplicationContextInitializer())
        .run(
            context ->
                assertThat(context.getBean(LiveRules.class).current().rules().all())
                    .map(rule -> rule.name() + "=" + rule.quotas().base().limit())
                    .containsExactly("api=1", "login-ip=20", "flood=30"));
  }

  @ParameterizedTest
  @ValueSource(strings = {MAP, LIST})
  void variablesOverrideByName(String file) {
    var rules =
        rulesOf(
            yaml(file),
            variables(
                "RATELIMIT_RULES_LOGIN_IP_LIMIT=20",
                "RATELIMIT_RULES_LOGINIP_TIERS_FREETRIAL_LIMIT=30",
                "RATELIMIT_RULES_LOGIN_IP_TIERS_PRO_LIMIT=40",
                "ratelimit.rules.api.limit=10",
                "RATELIMIT_RULES_API_PATHS_0=/c"));
    assertThat(limits(rules)).containsExactly("api=10", "login-ip=20");
    assertThat(rules.get(0)).containsEntry("paths", List.of("/c"));
    assertThat(rules.get(1)).containsEntry("tiers", Map.of("free_trial", "30", "pro", "40"));
  }

  @Test
  void aListReplacesALowerListWhole() {
    var higher =
        variables(
            "RATELIMIT_RULES_1_NAME=second",
            "RATELIMIT_RULES_1_LIMIT=8",
            "RATELIMIT_RULES_1_WINDOW=1",
            "RATELIMIT_RULES_0_NAME=api",
            "RATELIMIT_RULES_0_LIMIT=7",
            "RATELIMIT_RULES_0_WINDOW=1");
    var rules = rulesOf(yaml(LIST), higher);
    assertThat(limits(rules)).containsExactly("api=7", "second=8");
    assertThat(rules.get(0)).doesNotContainKey("paths");
    assertThat(rulesOf(yaml(LIST), yaml("ratelimit.rules: []"))).isEmpty();
  }

  @Test
  void aListJoinsALowerMap() {
    var higher =
        yaml("ratelimit.rules: [{ name: API, limit: 7 }, { name: x, limit: 8, window: 1 }]");
    assertThat(limits(rulesOf(yaml(MAP), higher))).containsExactly("api=7", "login-ip=2", "x=8");
  }

  @Test
  void overridingByIndexSaysWhatToWrite() {
    assertThat(failureOf(yaml(LIST), variables("RATELIMIT_RULES_0_LIMIT=7")))
        .contains(
            "ratelimit.rules[0].name",
            "replaces a lower one whole",
            "ratelimit.rules.NAME.PROPERTY");
  }

  @Test
  void aMisspeltVariableOfARuleStopsStartUp() {
    assertThat(failureOf(yaml(MAP), variables("RATELIMIT_RULES_API_LIMT=7")))
        .contains("RATELIMIT_RULES_API_LIMT = '7'", "limit");
    assertThat(failureOf(yaml(MAP), variables("RATELIMIT_RULES_APII_LIMIT=7")))
        .contains("ratelimit.rules.apii.window: missing");
  }

  @Test
  void anOverriddenPlaceholderNeedsNoValue() {
    var file = yaml("ratelimit.rules.api: { limit: '${UNSET}', window: 1m }");
    assertThat(limits(rulesOf(file, variables("RATELIMIT_RULES_API_LIMIT=7"))))
        .containsExactly("api=7");
  }
}
