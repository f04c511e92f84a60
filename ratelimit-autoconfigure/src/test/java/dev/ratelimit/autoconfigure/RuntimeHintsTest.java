package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.rule.RuleDefinition;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;

class RuntimeHintsTest {

  private final RuntimeHints hints = new RuntimeHints();

  @BeforeEach
  void register() {
    new RateLimitRuntimeHints().registerHints(hints, getClass().getClassLoader());
  }

  @Test
  void coverEveryLuaFile() throws IOException {
    Path sources = Path.of("src/main/java");
    try (Stream<Path> files = Files.walk(sources)) {
      assertThat(files.map(file -> sources.relativize(file).toString().replace('\\', '/')))
          .filteredOn(name -> name.endsWith(".lua"))
          .isNotEmpty()
          .allMatch(name -> resource().forResource(name).test(hints));
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        RateLimitProperties.class,
        RateLimitProperties.Memory.class,
        RateLimitProperties.Redis.class,
        RuleDefinition.class,
        RuleDefinition.Tier.class
      })
  void coverWhatTheBinderCreates(Class<?> type) {
    assertThat(hints.reflection().getTypeHint(type).constructors()).hasSize(1);
  }

  @Test
  void coverTheAnnotationAndTheRequestOfExpressions() {
    assertThat(hints)
        .matches(proxies().forInterfaces(RateLimited.class))
        .matches(
            reflection()
                .onType(RateLimited.class)
                .withMemberCategory(MemberCategory.INVOKE_PUBLIC_METHODS))
        .matches(
            reflection()
                .onType(HttpServletRequest.class)
                .withMemberCategory(MemberCategory.INVOKE_PUBLIC_METHODS));
  }
}
