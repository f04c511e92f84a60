package dev.ratelimit.testsupport;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.concurrent.TimeUnit;

/** Runs short-lived programs. */
final class Programs {
  private Programs() {}

  /** Whether the program exists and exits with status 0 within ten seconds. */
  static boolean succeeds(String... command) {
    ProcessBuilder silent =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(Redirect.DISCARD);
    try {
      Process process = silent.start();
      process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join();
      return process.destroyForcibly().onExit().join().exitValue() == 0;
    } catch (IOException missing) {
      return false;
    }
  }
}
