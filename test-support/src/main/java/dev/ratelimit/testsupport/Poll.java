package dev.ratelimit.testsupport;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for a server to reach a state. */
public final class Poll {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final Duration INTERVAL = Duration.ofMillis(20);

  private Poll() {}

  /** Returns once the condition holds, and fails if that takes more than a minute. */
  public static void until(String description, BooleanSupplier condition) {
    until(description, PATIENCE, condition);
  }

  public static void until(String description, Duration patience, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (Thread.currentThread().isInterrupted()
          || System.nanoTime() - start > patience.toNanos()) {
        throw new IllegalStateException("Gave up waiting until " + description);
      }
      LockSupport.parkNanos(INTERVAL.toNanos());
    }
  }
}
