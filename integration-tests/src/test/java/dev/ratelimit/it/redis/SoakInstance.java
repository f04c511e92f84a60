package dev.ratelimit.it.redis;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** {@link PlainApp} in a fresh JVM. It ends with this one at the latest. */
final class SoakInstance implements AutoCloseable {

  private final int port = Ports.free();
  private final Path log;
  private final Process process;

  SoakInstance(Path log, List<String> properties) throws IOException {
    this.log = log;
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "-Xmx256m", "-cp", System.getProperty("java.class.path"), PlainApp.class.getName()));
    command.addAll(List.of("--server.address=" + Ports.LOOPBACK, "--server.port=" + port));
    command.add("--management.endpoints.web.exposure.include=metrics");
    properties.forEach(property -> command.add("--" + property));
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  int port() {
    return port;
  }

  /** Reads the log, so that no request warms the application up. */
  void awaitStart() {
    Poll.until(
        "the application has started; see " + log,
        Duration.ofMinutes(3),
        () -> logLines().stream().anyMatch(line -> line.contains("Started ")));
  }

  List<String> logLines() {
    try {
      return Files.readAllLines(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The decisions so far that a failure policy or this instance's memory has made. */
  long decisionsWithoutStore() {
    return meter("ratelimit.decisions?tag=outcome:failed-open")
        + meter("ratelimit.decisions?tag=outcome:failed-closed")
        + meter("ratelimit.fallbacks");
  }

  long meter(String query) {
    try (var connection = new HttpConnection(port)) {
      String json = connection.get("/actuator/metrics/" + query, "soak").body();
      return (long) Double.parseDouble(json.replaceAll(".*\"value\":([\\d.E]+).*", "$1"));
    }
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join().destroyForcibly();
  }
}
