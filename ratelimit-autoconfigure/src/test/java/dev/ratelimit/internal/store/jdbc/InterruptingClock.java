package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.RateLimitClock;
import java.util.concurrent.atomic.AtomicReference;

/** The store reads its clock between locking and committing, which lets a test step in there. */
final class InterruptingClock implements RateLimitClock {

  private final AtomicReference<Runnable> interruption = new AtomicReference<>(() -> {});

  void inNextTransaction(Runnable action) {
    interruption.set(action);
  }

  @Override
  public long millis() {
    interruption.getAndSet(() -> {}).run();
    return System.currentTimeMillis();
  }
}
