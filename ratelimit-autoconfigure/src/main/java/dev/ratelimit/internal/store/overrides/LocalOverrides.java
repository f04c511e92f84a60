package dev.ratelimit.internal.store.overrides;

import dev.ratelimit.RateLimitClock;
import java.util.concurrent.CompletableFuture;

/** Overrides that only this instance knows. */
public final class LocalOverrides implements OverrideStore {
  private static final long SWEEP_MILLIS = 5000;

  private final RateLimitClock clock;
  private volatile OverrideTable table = new OverrideTable();
  private long sweptAt;

  public LocalOverrides(RateLimitClock clock) {
    this.clock = clock;
  }

  @Override
  public OverrideTable table() {
    return table;
  }

  @Override
  public long now() {
    return clock.millis();
  }

  @Override
  public boolean isShared() {
    return false;
  }

  @Override
  public synchronized CompletableFuture<?> change(OverrideChange change) {
    long now = now();
    if (Math.abs(now - sweptAt) > SWEEP_MILLIS) {
      sweptAt = now;
      table.removeEnded(now);
    }
    return CompletableFuture.runAsync(() -> apply(change, now), Runnable::run);
  }

  private void apply(OverrideChange change, long now) {
    table.requireRoom(change, 0);
    OverrideEntry entry = change.replacing(table.get(change.rule(), change.id()), now);
    if (entry != null) {
      table.put(entry, 0, now);
    }
  }

  @Override
  public synchronized void clear() {
    table = new OverrideTable();
  }
}
