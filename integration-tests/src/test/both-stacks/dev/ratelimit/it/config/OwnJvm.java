package dev.ratelimit.it.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** Runs applications in a JVM of their own, where the optional libraries are really absent. */
abstract class OwnJvm {
  static final String STARTER =
      "(test-)?classes|ratelimit-.*|(spring-boot(-autoconfigure)?|spring-(core|beans|context|aop|expression|jcl)"
          + "|micrometer-(observation|commons)|logback-\\w+|slf4j-api|commons-logging|snakeyaml"
          + "|jspecify|jakarta.annotation-api)-\\d.*";

  @TempDir Path folder;

  String run(Class<?> main, String jars, String... arguments) throws Exception {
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
}
