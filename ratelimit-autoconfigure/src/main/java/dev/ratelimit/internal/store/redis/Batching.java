package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.redis.connection.Driver;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * When a lane's next call goes. There is no timer: a lone request goes at once, and requests that
 * queue meanwhile share a call.
 *
 * <p>Near Redis, the processor is the limit. A crowd of callers is served in halves, sent by the
 * client's own thread, so that Redis has one at hand while the callers of the other run. With few
 * callers, or far from Redis, waiting is the limit: any thread may send at once, so that a request
 * waits for one round trip and not two.
 */
final class Batching {

  static final int MAX_CALLS = 16;
  private static final int MAX_CLUSTER_CALLS = 256;
  private static final int FEW_CALLERS = 4;

  /** The share of its peak that the crowd's estimate keeps at each reply. */
  private static final float CROWD_MEMORY = 0.97f;

  /** A Redis that has never answered faster than this is far away. */
  private static final long FAR_NANOS = 250_000;

  /** A call this late is no reason to hold back the next, however near Redis is. */
  private static final long LATE_NANOS = 1_000_000;

  private final Driver driver;
  private final ServerRestrictions restrictions;
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicInteger requests = new AtomicInteger();
  private volatile long sentAtNanos;
  private volatile long fastestNanos = Long.MAX_VALUE;

  /** How many requests were lately under way at once. */
  private volatile float crowd;

  Batching(Driver driver, ServerRestrictions restrictions) {
    this.driver = driver;
    this.restrictions = restrictions;
  }

  /** Each slot may take a call of its own. Without slots, a client that blocks would only queue. */
  private int maxCalls() {
    return restrictions.enforcesSlots() ? MAX_CLUSTER_CALLS : driver.blocks() ? 1 : MAX_CALLS;
  }

  boolean isIdle() {
    return calls.get() == 0;
  }

  /** Whether many callers share a Redis that is near. */
  boolean isCrowded() {
    return fastestNanos <= FAR_NANOS && crowd > FEW_CALLERS;
  }

  /** Whether the waiting requests may join those in flight. */
  boolean mayOverlap(int waiting, boolean onClientThread) {
    return calls.get() < maxCalls()
        && (!isCrowded()
            || (onClientThread && waiting + FEW_CALLERS >= crowd / 2)
            || System.nanoTime() - sentAtNanos > LATE_NANOS);
  }

  void sent(int size) {
    calls.incrementAndGet();
    requests.addAndGet(size);
    sentAtNanos = System.nanoTime();
  }

  void replied(int size, long tookNanos, int waiting) {
    crowd = Math.max(waiting + requests.getAndAdd(-size), crowd * CROWD_MEMORY);
    fastestNanos = Math.min(fastestNanos, tookNanos);
    calls.decrementAndGet();
  }
}
