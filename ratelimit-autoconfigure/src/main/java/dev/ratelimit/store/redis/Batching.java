package dev.ratelimit.store.redis;

/**
 * When a lane's next call goes, and how many requests it carries. There is no timer: a lone request
 * goes at once, and what queues during a call goes as the next.
 *
 * <p>Near Redis, the processor is the limit. One call is in flight, and a crowd is sent in halves,
 * so that Redis works on one while the callers of the other run. Far from it, the network is: calls
 * overlap, so that a request waits for one round trip and not two.
 */
final class Batching {

  private static final int MAX_CALLS = 8;
  private static final int SMALLEST_HALF = 16;

  /** A Redis that has never answered faster than this is far away. */
  private static final long FAR_NANOS = 250_000;

  /** A call this late is no reason to hold back the next, however near Redis is. */
  private static final long LATE_NANOS = 1_000_000;

  private volatile long sentAtNanos;
  private volatile long fastestNanos = Long.MAX_VALUE;
  private volatile int lastSize;

  boolean isFar() {
    return fastestNanos > FAR_NANOS;
  }

  /** Whether a call may join those in flight. */
  boolean mayOverlap(int inFlight) {
    return inFlight < MAX_CALLS && (isFar() || System.nanoTime() - sentAtNanos > LATE_NANOS);
  }

  /** The most requests for the next call. The callers of the last are expected back. */
  int sizeFor(int waiting) {
    return isFar() ? Call.MAX_CHARGES : Math.max(SMALLEST_HALF, (waiting + lastSize + 1) / 2);
  }

  /** Notes that a call goes now, and returns that time. */
  long sent() {
    long now = System.nanoTime();
    sentAtNanos = now;
    return now;
  }

  void replied(int size, long sentAt) {
    lastSize = size;
    fastestNanos = Math.min(fastestNanos, System.nanoTime() - sentAt);
  }
}
