package dev.ratelimit.internal.engine;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.Daemons;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Keeps this instance's permits in flight alive: each is renewed three times in its window. */
final class Renewals implements AutoCloseable {

  private static final long SWEEP_MICROS = 100_000;
  private static final int RENEWALS_PER_WINDOW = 3;

  private final Map<HeldCharge, Long> renewedAt = new ConcurrentHashMap<>();
  private final RateLimitClock clock;
  private volatile @Nullable ExecutorService sweeper;

  Renewals(RateLimitClock clock) {
    this.clock = clock;
  }

  void add(HeldCharge permit) {
    renewedAt.put(permit, clock.millis());
    if (sweeper == null) {
      startSweeping();
    }
  }

  private synchronized void startSweeping() {
    if (sweeper == null) {
      sweeper = Daemons.repeat("renewals", SWEEP_MICROS, () -> renewDue().join());
    }
  }

  void remove(HeldCharge permit) {
    renewedAt.remove(permit);
  }

  /** Renews what is due, as happens by itself ten times a second. A failed renewal stays due. */
  CompletableFuture<?> renewDue() {
    long now = clock.millis();
    List<CompletableFuture<?>> calls = new ArrayList<>();
    renewedAt.forEach(
        (permit, at) -> {
          if (Math.abs(now - at) >= permit.rule.windowMillis() / RENEWALS_PER_WINDOW) {
            calls.add(
                permit
                    .renew()
                    .thenRun(() -> renewedAt.replace(permit, now))
                    .exceptionally(down -> null));
          }
        });
    return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public synchronized void close() {
    ExecutorService started = sweeper;
    if (started != null) {
      started.shutdownNow();
    }
  }
}
