package dev.ratelimit.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.test.SettableClock;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.springframework.context.annotation.Bean;

/** Makes an application of the examples on a page of the manual. Its clock stands still. */
public final class ManualPage {

  public static final Path ROOT = Path.of("..");

  static class StoppedClock {
    @Bean
    SettableClock clock() {
      return new SettableClock(Instant.parse("2027-01-15T08:00:00Z"));
    }
  }

  private final List<String> yaml = new ArrayList<>();
  private final List<String> beans = new ArrayList<>();
  private Class<?> configuration = RunningApp.Open.class;
  private String text;

  public ManualPage(String path) throws IOException {
    text = Files.readString(ROOT.resolve(path));
  }

  /** Puts a server of the test in the place of one that the page names. */
  public ManualPage replacing(String example, String replacement) {
    assertThat(text).contains(example);
    text = text.replace(example, replacement);
    return this;
  }

  /** Takes these of the page's YAML blocks, counted from 0. */
  public ManualPage withYaml(int... numbers) {
    for (int number : numbers) {
      yaml.add(blocks("yaml").get(number));
    }
    return this;
  }

  /** Takes the page's classes of these names. */
  public ManualPage withBeans(String... names) {
    beans.addAll(List.of(names));
    return this;
  }

  public ManualPage secured() {
    configuration = RunningApp.Secured.class;
    return this;
  }

  /**
   * Starts with further name=value lines. Timeouts are long so that a busy machine is no outage.
   */
  public RunningApp start(String properties) throws IOException, ClassNotFoundException {
    Path folder =
        Files.createTempDirectory(Files.createDirectories(Path.of("target", "manual")), "page");
    Path rules = Files.writeString(folder.resolve("rules.yaml"), String.join("---\n", yaml));
    ClassLoader parent = Thread.currentThread().getContextClassLoader();
    var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, parent);
    List<Class<?>> classes = new ArrayList<>(List.of(configuration, StoppedClock.class));
    for (String name : beans) {
      compile(name, folder);
      classes.add(loader.loadClass(name));
    }
    Thread.currentThread().setContextClassLoader(loader);
    try {
      return new RunningApp(
          classes,
          """
          spring.config.additional-location=%s
          ratelimit.redis.key-prefix=%s
          ratelimit.redis.timeout=30s
          ratelimit.jdbc.timeout=30s
          %s
          """
              .formatted(rules.toUri(), UUID.randomUUID(), properties));
    } finally {
      Thread.currentThread().setContextClassLoader(parent);
    }
  }

  private void compile(String name, Path folder) throws IOException {
    String code =
        blocks("java").stream()
            .filter(block -> block.contains("class " + name + " "))
            .findFirst()
            .orElseThrow();
    String source = Files.writeString(folder.resolve(name + ".java"), code).toString();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-parameters", source))
        .as("javac's exit status for %s", name)
        .isZero();
  }

  private List<String> blocks(String language) {
    return Pattern.compile("(?s)```" + language + "\\R(.*?)```")
        .matcher(text)
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  /** Asserts that the first 429 comes after so many other statuses. */
  public static void assertAdmits(
      int admitted, RunningApp app, String method, String path, String... headers) {
    for (int i = 1; i <= admitted; i++) {
      assertThat(app.send(method, path, "", headers).statusCode())
          .as("request %d", i)
          .isLessThan(429);
    }
    assertThat(app.send(method, path, "", headers).statusCode()).isEqualTo(429);
  }
}
