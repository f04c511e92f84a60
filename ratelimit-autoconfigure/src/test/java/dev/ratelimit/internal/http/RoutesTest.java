package dev.ratelimit.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.internal.rule.LiveRules;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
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

  private static Stream<String> pathsBelow(String parent, int depth) {
    Stream<String> children =
        Stream.of("/a", "/b", "/ab", "/c").limit(depth == 0 ? 0 : 4).map(parent::concat);
    return Stream.concat(
        Stream.of(parent + "/"),
        children.flatMap(child -> Stream.concat(Stream.of(child), pathsBelow(child, depth - 1))));
  }
}
