package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.rulesOf;
import static dev.ratelimit.autoconfigure.Setup.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.rule.RuleProperties;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the property reference, the IDE metadata and the code to one another. */
class ReferenceTest {

  private static String page;
  private static DocumentContext metadata;

  @BeforeAll
  static void read() throws IOException, URISyntaxException {
    page = Files.readString(Path.of("../docs/configuration.md"));
    URI classes =
        RateLimitProperties.class.getProtectionDomain().getCodeSource().getLocation().toURI();
    metadata =
        JsonPath.parse(
            Path.of(classes).resolve("META-INF/spring-configuration-metadata.json").toFile());
  }

  /** The second cell of each row under a heading, by the name in the first. */
  private static Map<String, String> table(String heading) {
    String section = page.split("## " + heading + "\n", -1)[1].split("\n## ", -1)[0];
    return Pattern.compile("(?m)^\\| `([^`]+)` \\|([^|]*)\\|")
        .matcher(section)
        .results()
        .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2).strip()));
  }

  private static List<String> hints(String name) {
    return metadata.read("$.hints[?(@.name == '" + name + "')].values[*].value");
  }

  @Test
  void everySettingIsListedWithItsDefault() {
    List<Map<String, Object>> settings =
        metadata.read("$.properties[?(@.name =~ /ratelimit\\..*/)]");
    Map<String, String> listed = table("Settings");
    assertThat(listed).hasSameSizeAs(settings);
    for (Map<String, Object> setting : settings) {
      String name = setting.get("name").toString().substring("ratelimit.".length());
      assertThat(setting).containsKey("description");
      if (setting.containsKey("defaultValue")) {
        assertThat(listed).containsEntry(name, "`" + setting.get("defaultValue") + "`");
      } else {
        assertThat(listed.get(name)).as(name).isNotNull().doesNotStartWith("`");
      }
    }
  }

  @Test
  void everyPropertyOfARuleIsListed() {
    assertThat(table("Rules").keySet()).containsExactlyInAnyOrderElementsOf(RuleProperties.names());
  }

  @Test
  void writingOutTheListedDefaultsChangesNothing() {
    String rule = "ratelimit.rules.api: { limit: 1, window: 1, algorithm: leaky-bucket }";
    var defaults = new StringBuilder();
    Map.of("Settings", "ratelimit.", "Rules", "ratelimit.rules.api.")
        .forEach(
            (heading, prefix) ->
                table(heading)
                    .forEach(
                        (name, value) -> {
                          if (value.startsWith("`")) {
                            defaults.append(prefix + name + ": " + value.replace("`", "") + "\n");
                          }
                        }));
    assertThat(defaults).contains("count: all", "redis.timeout: 250ms");
    assertThat(rulesOf(yaml(rule), yaml(defaults.toString()))).isEqualTo(rulesOf(yaml(rule)));
  }

  @Test
  void theExamplesStart() {
    assertThat(Pattern.compile("(?s)```yaml\n(.*?)```").matcher(page).results())
        .map(example -> rulesOf(yaml(example.group(1))).size())
        .containsExactly(4, 2);
  }

  @Test
  void theAlgorithmsAreHintedAndListed() {
    List<String> builtIn = Stream.of(BuiltInAlgorithm.values()).map(Names::of).toList();
    assertThat(hints("ratelimit.algorithm")).isEqualTo(builtIn);
    assertThat(hints("ratelimit.rules.*.algorithm")).isEqualTo(builtIn);
    assertThat(page).contains("`" + String.join("`, `", builtIn) + "`");
  }

  @Test
  void theKeySourcesAreHintedAndListed() {
    List<String> accepted =
        List.of(
            RuleProperties.accepted("key").replace(" or a SpEL expression", "").split(", ", -1));
    assertThat(table("Key sources").keySet()).containsExactlyInAnyOrderElementsOf(accepted);
    assertThat(hints("ratelimit.rules.*.key"))
        .isEqualTo(accepted.stream().map(form -> form.replaceAll("[A-Z]", "")).toList());
  }

  @Test
  void everyMeterIsListed() {
    var registry = new SimpleMeterRegistry();
    Setup.with(yaml("ratelimit.rules.api: { limit: 1, window: 1 }"))
        .withBean(MeterRegistry.class, () -> registry)
        .run(
            context ->
                assertThat(registry.getMeters())
                    .map(meter -> meter.getId().getName())
                    .hasSameElementsAs(table("Meters").keySet()));
  }
}
