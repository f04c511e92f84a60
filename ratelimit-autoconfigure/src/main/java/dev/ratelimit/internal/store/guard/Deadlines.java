package dev.ratelimit.internal.store.guard;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One lane's time, counted in the ticks of a watchdog rather than read from a clock. A tick counts
 * only if this process is waiting for the store alone: none of its threads is busy with the lane,
 * and the client's threads have had a turn since the last. So a pause or a busy machine is not
 * mistaken for an outage.
 */
final class Deadlines {

  private static final int FEWEST_TICKS_PER_TIMEOUT = 25;
  private static final long LONGEST_TICK_MICROS = 10_000;

  /**
   * After so many timeouts every tick counts, or blocked client threads would stop time for good.
   */
  private static final int MAX_STALLED_TIMEOUTS = 20;

  private final long ticksPerTimeout;
  private final AtomicLong ticks = new AtomicLong();
  private volatile long repliedAt;

  // Only the watchdog uses these.
  private CompletableFuture<?> heartbeat = CompletableFuture.completedFuture(null);
  private long stalledTicks;

  Deadlines(Duration timeout) {
    ticksPerTimeout = ticksIn(timeout);
    repliedAt = -ticksPerTimeout;
  }

  static long tickMicros(Duration timeout) {
    long micros = timeout.toNanos() / 1000 / FEWEST_TICKS_PER_TIMEOUT;
    return Math.max(1, Math.min(micros, LONGEST_TICK_MICROS));
  }

  static long ticksIn(Duration timeout) {
    return timeout.toNanos() / 1000 / tickMicros(timeout);
  }

  void start(Request request) {
    request.arrivedAt = ticks.get() + request.graceTicks;
  }

  void storeReplied() {
    repliedAt = ticks.get();
  }

  /** Whether this tick counts. */
  boolean tick(Sender sender, boolean awaitsReply) {
    boolean stalled = sender.isBusy() || !heartbeat.isDone();
    boolean unanswered = awaitsReply && repliedAt < ticks.get();
    if (stalled && stalledTicks++ < MAX_STALLED_TIMEOUTS * ticksPerTimeout) {
      return false;
    }
    if (!stalled && unanswered) {
      heartbeat = sender.heartbeat();
    } else if (!stalled) {
      stalledTicks = 0;
    }
    ticks.incrementAndGet();
    return true;
  }

  boolean hasWaited(Request request, int timeouts) {
    return ticks.get() - request.arrivedAt >= timeouts * ticksPerTimeout - 1;
  }

  /** Whether the store has said nothing for half the timeout, as opposed to being slow. */
  boolean isStoreSilent() {
    return ticks.get() - repliedAt > ticksPerTimeout / 2;
  }
}
