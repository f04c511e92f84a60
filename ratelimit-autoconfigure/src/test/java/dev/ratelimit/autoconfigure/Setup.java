package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSummary;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.PropertiesPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Applications configured from text, as a user's files and variables would configure them. */
final class Setup {

  static final ApplicationContextRunner PLAIN =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class));

  static final WebApplicationContextRunner SERVLET =
      new WebApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class));

  private Setup() {}

  static PropertySource<?> yaml(String text) {
    try {
      var file = new ByteArrayResource(text.getBytes(StandardCharsets.UTF_8));
      return new YamlPropertySourceLoader().load(UUID.randomUUID().toString(), file).get(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static PropertySource<?> properties(String text) {
    var properties = new Properties();
    try {
      properties.load(new StringReader(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new PropertiesPropertySource(UUID.randomUUID().toString(), properties);
  }

  static PropertySource<?> variables(String... assignments) {
    Map<String, Object> variables = new LinkedHashMap<>();
    for (String assignment : assignments) {
      String[] parts = assignment.split("=", 2);
      variables.put(parts[0], parts[1]);
    }
    return new SystemEnvironmentPropertySource("test-systemEnvironment", variables);
  }

  /** A servlet application with the given sources, from the lowest to the highest. */
  static WebApplicationContextRunner with(PropertySource<?>... sources) {
    return SERVLET.withInitializer(
        context -> {
          for (PropertySource<?> source : sources) {
            context.getEnvironment().getPropertySources().addFirst(source);
          }
        });
  }

  /** The effective properties of each rule. */
  static List<Map<String, Object>> rulesOf(PropertySource<?>... sources) {
    List<Map<String, Object>> rules = new ArrayList<>();
    with(sources)
        .run(
            context -> {
              assertThat(context).hasNotFailed();
              for (Rule rule : context.getBean(LiveRules.class).current().rules().all()) {
                rules.add(RuleSummary.of(rule));
              }
            });
    return rules;
  }

  /** What the failure analyzer says of the start-up, which must fail. */
  static String failureOf(PropertySource<?>... sources) {
    var report = new StringBuilder();
    with(sources).run(context -> report.append(analysisOf(context.getStartupFailure())));
    return report.toString();
  }

  static String analysisOf(Throwable failure) {
    assertThat(failure).as("the start-up failure").isNotNull();
    FailureAnalysis analysis = new ConfigurationFailureAnalyzer().analyze(failure);
    assertThat(analysis).as("the analysis of %s", failure).isNotNull();
    return analysis.getDescription() + " " + analysis.getAction();
  }

  /** How many of so many calls are admitted. */
  static long admitted(ApplicationContext context, String rule, int calls) {
    RateLimiter limiter = context.getBean(RateLimiter.class);
    return IntStream.range(0, calls).filter(i -> limiter.tryAcquire(rule, "k").allowed()).count();
  }
}
