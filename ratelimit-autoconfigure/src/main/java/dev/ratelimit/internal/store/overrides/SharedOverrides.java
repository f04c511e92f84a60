package dev.ratelimit.internal.store.overrides;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.store.StoreFailure;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.Assert;

/** Overrides that all instances share. A thread of its own reads and writes their journal. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class SharedOverrides implements OverrideStore {
  private static final long POLL_MILLIS = 250;
  private static final int FIRST_READS = 3;
  private static final int SHORTENING_STEPS_PER_POLL = 8;
  private static final long MAX_CONTENTION_NANOS = TimeUnit.SECONDS.toNanos(5);

  private record Asked(OverrideChange change, CompletableFuture<Void> done) {}

  private final ThrottledLog log = new ThrottledLog(SharedOverrides.class);
  private final JournalFollower follower;
  private final BooleanSupplier storeIsUp;
  private final Queue<Asked> queue = new ConcurrentLinkedQueue<>();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("overrides"));

  /** Reads the whole journal before it returns, unless the store is down. */
  public SharedOverrides(Journal journal, RateLimitClock clock, BooleanSupplier storeIsUp) {
    follower = new JournalFollower(journal, clock);
    this.storeIsUp = storeIsUp;
    for (int i = 0; i < FIRST_READS && storeIsUp.getAsBoolean() && !poll(); i++) {
      // A new connection may be slow while the application starts.
    }
    thread.scheduleWithFixedDelay(this::poll, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
  }

  private boolean poll() {
    try {
      follower.catchUp();
      for (int i = 0; i < SHORTENING_STEPS_PER_POLL && follower.shorten(); i++) {
        follower.catchUp();
      }
      return true;
    } catch (RuntimeException | OutOfMemoryError e) {
      // An outage has a message of its own.
      if (storeIsUp.getAsBoolean() && !thread.isShutdown()) {
        warn("read, so those that are known stay in force", e);
      }
      return false;
    }
  }

  private void warn(String what, Throwable failure) {
    log.warn(
        "Overrides cannot be " + what + ": " + NestedExceptionUtils.getMostSpecificCause(failure));
  }

  @Override
  public OverrideTable table() {
    return follower.table();
  }

  @Override
  public long now() {
    return follower.now();
  }

  @Override
  public boolean isShared() {
    return true;
  }

  @Override
  public CompletableFuture<?> change(OverrideChange change) {
    var asked = new Asked(change, new CompletableFuture<>());
    queue.add(asked);
    try {
      thread.execute(this::writeQueued);
    } catch (RejectedExecutionException closed) {
      failQueued(closed);
    }
    return asked.done();
  }

  /** Changes that wait at the same time share one write. */
  private void writeQueued() {
    List<Asked> batch = new ArrayList<>();
    while (batch.size() < JournalFollower.LINES_PER_WRITE) {
      Asked next = queue.poll();
      if (next == null) {
        break;
      }
      batch.add(next);
    }
    try {
      if (!batch.isEmpty()) {
        write(batch);
      }
      batch.forEach(asked -> asked.done().complete(null));
    } catch (RuntimeException | OutOfMemoryError e) {
      warn("written", e);
      var failure = StoreFailure.outage(e);
      batch.forEach(asked -> asked.done().completeExceptionally(failure));
      failQueued(failure);
    }
  }

  private void write(List<Asked> batch) {
    long start = System.nanoTime();
    follower.catchUp();
    while (!follower.append(entriesFor(batch))) {
      Assert.state(
          System.nanoTime() - start < MAX_CONTENTION_NANOS, "Other instances keep writing first");
      follower.catchUp();
    }
  }

  private Collection<OverrideEntry> entriesFor(List<Asked> batch) {
    Map<String, OverrideEntry> entries = new LinkedHashMap<>();
    for (Asked asked : batch) {
      OverrideChange change = asked.change();
      try {
        table().requireRoom(change, entries.size());
      } catch (IllegalArgumentException full) {
        asked.done().completeExceptionally(full);
      }
      String key = change.rule() + change.id();
      OverrideEntry present =
          entries.containsKey(key) ? entries.get(key) : table().get(change.rule(), change.id());
      OverrideEntry entry = change.replacing(present, now());
      if (entry != null && !asked.done().isDone()) {
        entries.put(key, entry);
      }
    }
    return entries.values();
  }

  private void failQueued(Throwable failure) {
    for (Asked asked = queue.poll(); asked != null; asked = queue.poll()) {
      asked.done().completeExceptionally(failure);
    }
  }

  @Override
  public void clear() {
    CompletableFuture.runAsync(follower::clear, thread).join();
  }

  @Override
  public void close() {
    thread.shutdownNow();
    failQueued(new IllegalStateException("The rate limiter has shut down"));
  }
}
