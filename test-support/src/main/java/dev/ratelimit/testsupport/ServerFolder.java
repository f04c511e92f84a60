package dev.ratelimit.testsupport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A temporary folder in which to run servers that refuse to run as root. */
final class ServerFolder {
  private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));

  private final Path directory;

  ServerFolder(String name) {
    try {
      directory = Files.createTempDirectory("ratelimit-" + name + "-");
      if (IS_ROOT) {
        Files.setOwner(
            directory,
            directory
                .getFileSystem()
                .getUserPrincipalLookupService()
                .lookupPrincipalByName("nobody"));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path resolve(String file) {
    return directory.resolve(file);
  }

  Process launch(List<String> program) {
    List<String> command = new ArrayList<>();
    if (IS_ROOT) {
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    command.addAll(program);
    try {
      return new ProcessBuilder(command)
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(Redirect.appendTo(resolve("log").toFile()))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot run " + program.get(0) + ", which scripts/test installs", e);
    }
  }

  /** What the programs have printed. */
  String log() {
    try {
      return Files.readString(resolve("log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void delete() {
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
