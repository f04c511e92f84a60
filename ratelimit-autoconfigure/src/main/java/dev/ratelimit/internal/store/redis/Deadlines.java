package dev.ratelimit.internal.store.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * One lane's time, counted in the ticks of a watchdog rather than read from a clock. A tick counts
 * only if this process is waiting for Redis alone: none of its threads is busy with the lane, and
 * the client's threads have had a turn since the last. So a pause or a busy machine is not mistaken
 * for an outage.
 */
final class Deadlines {

  static final int TICKS_PER_TIMEOUT = 25;

  /** Extra ticks for the probes at start-up, which keep no request waiting. */
  private static final int WARM_UP_GRACE = 8 * TICKS_PER_TIMEOUT;

  /** Ends a silence even if the application has blocked the client's threads for good. */
  private static final int MAX_STALLED_TICKS = 20 * TICKS_PER_TIMEOUT;

  private final Supplier<CompletableFuture<?>> heartbeats;
  private final AtomicLong ticks = new AtomicLong();
  private volatile long repliedAt = -TICKS_PER_TIMEOUT;

  // Only the watchdog uses these.
  private CompletableFuture<?> heartbeat = CompletableFuture.completedFuture(null);
  private long stalledTicks;

  /** A heartbeat completes once the client's threads have had a turn. */
  Deadlines(Supplier<CompletableFuture<?>> heartbeats) {
    this.heartbeats = heartbeats;
  }

  void start(Request request) {
    request.arrivedAt =
        ticks.get() + (request.operation == Request.Operation.PROBE ? WARM_UP_GRACE : 0);
  }

  void redisReplied() {
    repliedAt = ticks.get();
  }

  /** Whether this tick counts. */
  boolean tick(boolean busy, boolean awaitsReply) {
    boolean stalled = busy || !heartbeat.isDone();
    boolean unanswered = awaitsReply && repliedAt < ticks.get();
    if (stalled && stalledTicks++ < MAX_STALLED_TICKS) {
      return false;
    }
    if (!stalled && unanswered) {
      heartbeat = heartbeats.get();
    } else if (!stalled) {
      stalledTicks = 0;
    }
    ticks.incrementAndGet();
    return true;
  }

  boolean isOverdue(Request request) {
    return ticks.get() - request.arrivedAt >= TICKS_PER_TIMEOUT - 1;
  }

  /** Whether Redis has said nothing for half the timeout, as opposed to being slow. */
  boolean isRedisSilent() {
    return ticks.get() - repliedAt > TICKS_PER_TIMEOUT / 2;
  }
}
