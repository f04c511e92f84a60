package dev.ratelimit.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.testsupport.SharedRedis;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.http.server.PathContainer;

class RoutesTest {

  private static final List<String> PATTERNS =
      List.of(
          "/",
          "/**",
          "/a",
          "/a/**",
          "/a/b",
          "/a/b/**",
          "/ab",
          "/b/",
          "/b/*/a",
          "/b/b/{id}",
          "/ab/a,/ab/**");

  @Test
  void aPlainPathMatchesAsItWouldIfParsed() {
    var runner =
        new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class));
    for (int i = 0; i < PATTERNS.size(); i++) {
      String rule = "ratelimit.rules.r" + i;
      runner =
          runner.withPropertyValues(
              rule + ".paths=" + PATTERNS.get(i),
              rule + ".limit=1",
              rule + ".window=1m",
              rule + ".methods=" + (i % 3 == 2 ? "GET" : "ALL"));
    }
    runner.run(
        context -> {
          var routes = new Routes(context.getBean(LiveRules.class).current().rules());
          assertThat(routes.match("GET", "/a/b/")).hasSize(4);
          for (String path : pathsBelow("", 4).toList()) {
            for (String method : List.of("GET", "HEAD", "POST")) {
              assertThat(routes.match(method, path))
                  .as("%s %s", method, path)
                  .containsExactlyInAnyOrderElementsOf(
                      routes.match(method, PathContainer.parsePath(path)));
            }
          }
        });
  }

  @ParameterizedTest
  @CsvSource({
    "250, /api/**, redis, true",
    "251, /api/**, redis, false",
    "251, '/{tenant}/*', redis, false",
    "251, /*/page%d, redis, true",
    "251, /api/**, memory, true"
  })
  void rulesThatOneCallToTheStoreCannotHoldStopStartUp(
      int count, String paths, String store, boolean starts) {
    Stream<String> rules =
        IntStream.range(0, count)
            .boxed()
            .flatMap(
                i ->
                    Stream.of("paths=" + paths.formatted(i), "limit=1", "window=1m", "block-for=1m")
                        .map(setting -> "ratelimit.rules.r" + i + "." + setting));
    new WebApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
        .withBean(
            LettuceConnectionFactory.class,
            () -> new LettuceConnectionFactory(SharedRedis.host(), SharedRedis.port()))
        .withPropertyValues("ratelimit.store=" + store, "ratelimit.redis.key-prefix=crowded")
        .withPropertyValues(rules.toArray(String[]::new))
        .run(
            context -> {
              if (starts) {
                assertThat(context).hasNotFailed();
              } else {
                assertThat(context).getFailure().hasStackTraceContaining("502 charges on redis");
              }
            });
  }

  private static Stream<String> pathsBelow(String parent, int depth) {
    Stream<String> children =
        Stream.of("/a", "/b", "/ab", "/c").limit(depth == 0 ? 0 : 4).map(parent::concat);
    return Stream.concat(
        Stream.of(parent + "/"),
        children.flatMap(child -> Stream.concat(Stream.of(child), pathsBelow(child, depth - 1))));
  }
}
