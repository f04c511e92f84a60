package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.redis.connection.Driver;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * When a lane's next call may go, at any distance from Redis. A few callers never wait for each
 * other. In a crowd the calls are spaced, and the requests that arrive in between share one, which
 * saves more of Redis's time and this machine's than the wait costs.
 */
final class Batching {
  static final int MAX_CALLS = 64;

  private static final int MAX_CALLS_BY_SLOT = 256;
  private static final int CROWD = 24;
  private static final long SPACING_NANOS = 150_000;

  /** The share of its peak that {@link #callers} keeps at each reply. */
  private static final float MEMORY = 0.97f;

  private final Driver driver;
  private final ServerRestrictions restrictions;
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicInteger requests = new AtomicInteger();
  private volatile long sentAtNanos;

  /** How many requests were lately under way at once. */
  private volatile float callers;

  Batching(Driver driver, ServerRestrictions restrictions) {
    this.driver = driver;
    this.restrictions = restrictions;
  }

  /** Each slot may take a call of its own. Without slots, a client that blocks would only queue. */
  boolean hasRoom() {
    return calls.get()
        < (restrictions.enforcesSlots() ? MAX_CALLS_BY_SLOT : driver.blocks() ? 1 : MAX_CALLS);
  }

  long nanosUntilNextCall() {
    return callers > CROWD ? sentAtNanos + SPACING_NANOS - System.nanoTime() : 0;
  }

  void sent(int size) {
    calls.incrementAndGet();
    requests.addAndGet(size);
    sentAtNanos = System.nanoTime();
  }

  void replied(int size, int waiting) {
    callers = Math.max(waiting + requests.getAndAdd(-size), callers * MEMORY);
    calls.decrementAndGet();
  }
}
