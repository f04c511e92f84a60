package dev.ratelimit.testsupport;

import java.io.File;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the Chromium or Chrome that is installed. {@code scripts/test} looks in the same places.
 */
public final class Browser {
  private Browser() {}

  public static File program() {
    Stream<File> onPath =
        Stream.of("chromium", "chromium-browser", "google-chrome").flatMap(Browser::onPath);
    Stream<File> onMac =
        Stream.of("Google Chrome", "Chromium")
            .map(name -> new File("/Applications/" + name + ".app/Contents/MacOS", name));
    return Stream.concat(onPath, onMac)
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("Install Chromium or Chrome"));
  }

  /** The driver that was installed with a Chromium. Chrome updates itself, and outruns any. */
  public static Optional<File> driver() {
    return program().getName().startsWith("chromium")
        ? onPath("chromedriver").findFirst()
        : Optional.empty();
  }

  private static Stream<File> onPath(String program) {
    return Stream.of(
            Objects.requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator, -1))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute);
  }
}
