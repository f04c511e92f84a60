package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.testsupport.Ports;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** An annotation limits, or start-up fails: it is never silently idle. */
@SuppressWarnings("UnusedMethod")
class AnnotationMistakesTest {

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(AopAutoConfiguration.class, RateLimitAutoConfiguration.class))
          .withPropertyValues(
              "ratelimit.rules.reports.limit=1",
              "ratelimit.rules.reports.window=1h",
              "ratelimit.rules.reports.key=global");

  static class Private {
    @RateLimited("reports")
    private void call() {}
  }

  static class Static {
    @RateLimited("reports")
    static void call() {}
  }

  static class Final {
    @RateLimited("reports")
    final void call() {}
  }

  static final class FinalClass {
    @RateLimited("reports")
    void call() {}
  }

  @Lazy
  static class UnknownRule {
    @RateLimited("repots")
    void call() {}
  }

  @Scope("prototype")
  static class Empty {
    @RateLimited
    void call() {}
  }

  static class Both {
    @RateLimited(value = "reports", limit = 1, window = "1s")
    void call() {}
  }

  static class NoWindow {
    @RateLimited(limit = 1)
    void call() {}
  }

  static class NegativeLimit {
    @RateLimited(limit = -1, window = "1s")
    void call() {}
  }

  static class BadWindow {
    @RateLimited(limit = 1, window = "1 fortnight")
    void call() {}
  }

  static class BadAlgorithm {
    @RateLimited(limit = 1, window = "1s", algorithm = "token-bukket")
    void call() {}
  }

  static class BadSource {
    @RateLimited(limit = 1, window = "1s", key = "usr-id")
    void call() {}
  }

  static class BadVariable {
    @RateLimited(limit = 1, window = "1s", key = "#tennant")
    void call(String tenant) {}
  }

  static class BadMember {
    @RateLimited(value = "reports", cost = "#rows.sise()")
    void call(List<String> rows) {}
  }

  static class BadSyntax {
    @RateLimited(value = "reports", cost = "#rows.size(")
    void call(List<String> rows) {}
  }

  static class NegativeCost {
    @RateLimited(value = "reports", cost = "-1")
    void call() {}
  }

  static class IgnoredKey {
    @RateLimited(value = "reports", key = "#tenant")
    void call(String tenant) {}
  }

  static class BadPlaceholder {
    @RateLimited(limit = 1, window = "${reports.windw}")
    void call() {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        arguments(Private.class, "'private'"),
        arguments(Static.class, "'static'"),
        arguments(Final.class, "'final'"),
        arguments(FinalClass.class, "'final'"),
        arguments(UnknownRule.class, "[reports]"),
        arguments(Empty.class, "names no rule"),
        arguments(Both.class, "both names"),
        arguments(NoWindow.class, "window"),
        arguments(NegativeLimit.class, "-1"),
        arguments(BadWindow.class, "1 fortnight"),
        arguments(BadAlgorithm.class, "token-bucket"),
        arguments(BadSource.class, "user-id"),
        arguments(BadVariable.class, "#tenant"),
        arguments(BadMember.class, "sise"),
        arguments(BadSyntax.class, "#rows.size("),
        arguments(NegativeCost.class, "-1"),
        arguments(IgnoredKey.class, "global"),
        arguments(BadPlaceholder.class, "reports.windw"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void aMistakeStopsStartUpAndNamesTheMethod(Class<?> bean, String hint) {
    runner
        .withUserConfiguration(bean)
        .run(
            context ->
                assertThat(mistakeIn(context.getStartupFailure()))
                    .hasMessageContainingAll(bean.getSimpleName() + ".call", hint));
  }

  private static Throwable mistakeIn(Throwable failure) {
    return failure == null || failure instanceof InvalidConfigurationException
        ? failure
        : mistakeIn(failure.getCause());
  }

  static class Reports {
    @RateLimited("${reports.rule:reports}")
    void call() {}
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.aop.auto=true",
        "spring.aop.auto=false",
        "spring.aop.proxy-target-class=false"
      })
  void itLimitsWhateverTheAopSettings(String setting) {
    runner
        .withPropertyValues(setting)
        .withBean(Reports.class)
        .run(
            context -> {
              Reports reports = context.getBean(Reports.class);
              reports.call();
              assertThatThrownBy(reports::call).isInstanceOf(RateLimitExceededException.class);
            });
  }

  @Test
  void failingClosedThrowsItsOwnException() {
    runner
        .withPropertyValues("ratelimit.failure-policy=closed", "ratelimit.store=redis")
        .withBean(
            LettuceConnectionFactory.class,
            () -> new LettuceConnectionFactory(Ports.LOOPBACK, Ports.free()))
        .withBean(Reports.class)
        .run(
            context ->
                assertThatThrownBy(context.getBean(Reports.class)::call)
                    .isInstanceOf(RateLimiterUnavailableException.class));
  }
}
