package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimited;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.util.ClassUtils;

/** An application that has Spring Boot and nothing else: no Reactor, Kotlin, Security or web. */
class BareClassPathTest {

  private static final String KEPT =
      ".*(test-classes|ratelimit-autoconfigure.*|/(spring-(core|beans|context|aop|expression|boot"
          + "|boot-autoconfigure)|commons-logging|micrometer-(commons|observation))-\\d[^/]*)";

  public static class Service {

    @RateLimited(limit = 1, algorithm = "concurrency", key = "global", maxWait = "1h")
    public CompletableFuture<String> later(CompletableFuture<String> result) {
      return result;
    }

    @RateLimited(
        limit = 9,
        window = "1h",
        key = "global",
        cost = "5",
        actualCost = "#result.length()",
        fallbackMethod = "cached")
    public String now() {
      return "fresh";
    }

    String cached() {
      return "cached";
    }
  }

  public static class Program implements Supplier<List<String>> {

    @Override
    public List<String> get() {
      try (var context =
          new AnnotationConfigApplicationContext(RateLimitAutoConfiguration.class, Service.class)) {
        Service service = context.getBean(Service.class);
        var running = new CompletableFuture<String>();
        var first = service.later(running);
        var second = service.later(CompletableFuture.completedFuture("second"));
        running.complete("first");
        return List.of(first.join(), second.join(), service.now(), service.now());
      }
    }
  }

  public static class KotlinProgram implements Supplier<String> {

    @Override
    public String get() {
      try (var context = new AnnotationConfigApplicationContext()) {
        context.register(
            RateLimitAutoConfiguration.class,
            ClassUtils.resolveClassName(
                "dev.ratelimit.it.annotation.CoroutinesTest$Service", null));
        context.refresh();
        return "started";
      }
    }
  }

  private static Object run(Class<?> program, String classPath) throws Exception {
    List<URL> kept = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (entry.matches(classPath)) {
        kept.add(Path.of(entry).toUri().toURL());
      }
    }
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (var bare =
        new URLClassLoader(kept.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Thread.currentThread().setContextClassLoader(bare);
      assertThat(bare.getResource("reactor/core/publisher/Mono.class")).isNull();
      return ((Supplier<?>) bare.loadClass(program.getName()).getConstructor().newInstance()).get();
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  @Test
  void theAnnotationNeedsNoOptionalLibrary() throws Exception {
    assertThat(run(Program.class, KEPT)).isEqualTo(List.of("first", "second", "fresh", "cached"));
  }

  @Test
  void startUpNamesTheLibraryThatCoroutinesNeed() {
    assertThatThrownBy(
            () ->
                run(
                    KotlinProgram.class,
                    KEPT + "|.*/kotlin(-stdlib|-reflect|x-coroutines-core)-[^/]*"))
        .hasMessageContaining("kotlinx-coroutines-reactor");
  }
}
