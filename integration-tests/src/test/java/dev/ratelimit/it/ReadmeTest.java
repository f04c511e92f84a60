package dev.ratelimit.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the README's own YAML and Java, and follows the manual's links. */
class ReadmeTest {

  private static final Path ROOT = Path.of("..");

  @Test
  void itsSnippetsLimitByPathAndByAnnotation(@TempDir Path folder) throws Exception {
    Path rules = Files.writeString(folder.resolve("rules.yaml"), snippet("yaml"));
    Path source = Files.writeString(folder.resolve("Reports.java"), snippet("java"));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", source.toString()))
        .isZero();

    ClassLoader parent = Thread.currentThread().getContextClassLoader();
    try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, parent)) {
      Thread.currentThread().setContextClassLoader(loader);
      List<Class<?>> classes = List.of(RunningApp.Open.class, loader.loadClass("Reports"));
      try (var app = new RunningApp(classes, "spring.config.location=" + rules.toUri())) {
        assertAdmits(10, app.statuses(11, "/reports"));
        assertAdmits(100, app.statuses(101, "/api/orders", "X-API-Key", "one"));
        assertThat(app.get("/api/orders", "X-API-Key", "two").statusCode()).isNotEqualTo(429);
        assertAdmits(
            5,
            Stream.generate(() -> app.send("POST", "/login", "").statusCode()).limit(6).toList());
      }
    } finally {
      Thread.currentThread().setContextClassLoader(parent);
    }
  }

  @Test
  void everyLinkInTheManualLeadsToAFile() throws IOException {
    List<Path> pages = new ArrayList<>(List.of(ROOT.resolve("README.md")));
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      docs.filter(page -> page.toString().endsWith(".md")).forEach(pages::add);
    }
    List<Path> targets = new ArrayList<>();
    for (Path page : pages) {
      Matcher link = Pattern.compile("]\\(([\\w./-]+)[)#]").matcher(Files.readString(page));
      link.results().forEach(found -> targets.add(page.resolveSibling(found.group(1))));
    }
    assertThat(targets).isNotEmpty().allMatch(Files::exists);
  }

  private static void assertAdmits(int admitted, List<Integer> statuses) {
    assertThat(statuses.indexOf(429)).isEqualTo(admitted);
  }

  private static String snippet(String language) throws IOException {
    Matcher block =
        Pattern.compile("(?s)```" + language + "\\R(.*?)```")
            .matcher(Files.readString(ROOT.resolve("README.md")));
    assertThat(block.find()).as("a %s block", language).isTrue();
    return block.group(1);
  }
}
