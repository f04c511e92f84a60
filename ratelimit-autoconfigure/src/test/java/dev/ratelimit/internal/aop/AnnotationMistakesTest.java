package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleText;
import dev.ratelimit.testsupport.Ports;
import java.io.IOException;
import java.util.List;
import java.util.Map;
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
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.ConnectableFlux;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An annotation limits, or start-up fails: it is never silently idle. */
@SuppressWarnings("UnusedMethod")
class AnnotationMistakesTest {

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(AopAutoConfiguration.class, RateLimitAutoConfiguration.class))
          .withPropertyValues(
              "ratelimit.rules.login.limit=1",
              "ratelimit.rules.login.window=1h",
              "ratelimit.rules.login.count=failed-logins",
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

  static class BadWait {
    @RateLimited(value = "reports", maxWait = "a while")
    void call() {}
  }

  static class BadZone {
    @RateLimited(limit = 1, window = "month", timeZone = "Europe/Berlim")
    void call() {}
  }

  static class NoFallback {
    @RateLimited(value = "reports", fallbackMethod = "cached")
    void call() {}
  }

  static class FallbackArguments {
    @RateLimited(value = "reports", fallbackMethod = "cached")
    void call(String id) {}

    void cached(long id) {}
  }

  static class FallbackForBusinessExceptions {
    @RateLimited(value = "reports", fallbackMethod = "cached")
    void call() {}

    void cached(IOException failure) {}
  }

  static class FallbackResult {
    @RateLimited(value = "reports", fallbackMethod = "cached")
    Mono<String> call() {
      return Mono.empty();
    }

    Mono<Long> cached() {
      return Mono.empty();
    }
  }

  static class BadResult {
    @RateLimited(value = "reports", actualCost = "#result.tokns")
    Mono<String> call() {
      return Mono.empty();
    }
  }

  static class NoResult {
    @RateLimited(value = "reports", actualCost = "#result")
    void call() {}
  }

  static class FreeEstimate {
    @RateLimited(value = "reports", cost = "0", actualCost = "#rows")
    void call(int rows) {}
  }

  static class SettledInFlight {
    @RateLimited(limit = 1, algorithm = "concurrency", actualCost = "#rows")
    void call(int rows) {}
  }

  static class HiddenEnd {
    @RateLimited(limit = 1, algorithm = "concurrency")
    ConnectableFlux<String> call() {
      return Flux.just("").publish();
    }
  }

  static class JobWithAUser {
    @Scheduled(fixedRate = 1000)
    @RateLimited(limit = 1, window = "1s", key = "user-id")
    void call() {}
  }

  static class LoginInAService {
    @RateLimited("login")
    void call() {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        arguments(Private.class, "'private'"),
        arguments(Static.class, "'static'"),
        arguments(Final.class, "'final'"),
        arguments(FinalClass.class, "'final'"),
        arguments(UnknownRule.class, "reports]"),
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
        arguments(BadWait.class, "a while"),
        arguments(BadZone.class, "no such zone"),
        arguments(NoFallback.class, "no such method"),
        arguments(FallbackArguments.class, "takes (String) or nothing"),
        arguments(FallbackForBusinessExceptions.class, "parameters do not fit"),
        arguments(FallbackResult.class, "Mono<java.lang.Long>"),
        arguments(BadResult.class, "String has no tokns"),
        arguments(NoResult.class, "no variable #result"),
        arguments(FreeEstimate.class, "estimate of 0"),
        arguments(SettledInFlight.class, "calls in flight"),
        arguments(HiddenEnd.class, "ConnectableFlux"),
        arguments(JobWithAUser.class, "has no request"),
        arguments(LoginInAService.class, "correct logins would count"),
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

  @Controller
  @RateLimited("reports")
  static class NoHandlers {
    void helper() {}
  }

  @Test
  void aClassesAnnotationThatCoversNothingStopsStartUp() {
    runner
        .withBean(NoHandlers.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasMessageContainingAll("NoHandlers", "covers no method"));
  }

  static class Metered {
    @RateLimited(value = "reports", actualCost = "#rows")
    void call(int rows) {}
  }

  @Test
  @SuppressWarnings("UnnecessaryMethodReference") // it leaves out takesDebt()
  void aRefreshIsRejectedIfItsRuleCannotBeSettled() {
    runner
        .withBean("own", Algorithm.class, () -> BuiltInAlgorithm.FIXED_WINDOW::newUsage)
        .withBean(Metered.class)
        .run(
            context -> {
              var text =
                  new RuleText(
                      "reports", "", Map.of("limit", "1", "window", "1h", "algorithm", "own"));
              var changed = new RuleSet(List.of(context.getBean(RuleFactory.class).create(text)));

              assertThatThrownBy(() -> context.getBean(LiveRules.class).replace(changed))
                  .hasMessageContainingAll("Metered.call", "cannot take debt");
            });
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
