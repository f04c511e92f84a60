package dev.ratelimit.it.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.SharedRedis;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Applications in a JVM of their own, where the optional libraries are really absent. */
class ClassPathTest {

  private static final String STARTER =
      "(test-)?classes|ratelimit-.*|(spring-boot(-autoconfigure)?|spring-(core|beans|context|aop|expression|jcl)"
          + "|micrometer-(observation|commons)|logback-\\w+|slf4j-api|commons-logging|snakeyaml"
          + "|jspecify|jakarta.annotation-api)-\\d.*";
  private static final String WEB =
      "(spring-web(mvc)?|spring-boot-(webmvc|servlet|tomcat|web-server|http-converter)|tomcat-embed-core)-\\d.*";
  private static final String REDIS =
      "(spring-data-|spring-boot-(data-|netty|transaction|persistence)|spring-tx|lettuce|netty|reactor|reactive-streams|redis-authx).*";

  @TempDir Path folder;

  private String run(Class<?> main, String jars, String... arguments) throws Exception {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> new File(entry).getName().matches(jars))
            .collect(Collectors.joining(File.pathSeparator));
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classPath,
                main.getName(),
                "--ratelimit.rules.api.limit=2",
                "--ratelimit.rules.api.window=1h"));
    command.addAll(List.of(arguments));
    Path log = folder.resolve("log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("ends by itself").isTrue();
    } finally {
      process.destroyForcibly();
    }
    String output = Files.readString(log);
    assertThat(process.exitValue()).as(output).isZero();
    assertThat(output).doesNotContain("not eligible for getting processed", "NoClassDefFoundError");
    return output;
  }

  @Test
  void theStarterAlone() throws Exception {
    assertThat(run(BatchApp.class, STARTER))
        .contains("with the memory store", "api [true, true, false], job [true, false]");
  }

  @Test
  void theStarterAndRedis() throws Exception {
    String output =
        run(
            BatchApp.class,
            STARTER + "|" + REDIS,
            "--ratelimit.store=redis",
            "--ratelimit.redis.timeout=30s",
            "--spring.application.name=" + UUID.randomUUID(),
            "--spring.data.redis.host=" + SharedRedis.host(),
            "--spring.data.redis.port=" + SharedRedis.port());
    assertThat(output)
        .contains("with the redis store", "api [true, true, false], job [true, false]");
  }

  @Test
  void theStarterAndAWebServerWithTheApplicationsOwnCache() throws Exception {
    String output =
        run(
            WebApp.class,
            STARTER + "|" + WEB + "|spring-boot-cache-.*|spring-context-support-.*",
            "--ratelimit.rules.api.paths=/**",
            "--server.port=0",
            "--server.address=127.0.0.1");
    assertThat(output).contains("statuses [200, 200, 429], caches ConcurrentMapCacheManager");
  }
}
