package dev.ratelimit.algorithm;

import org.jspecify.annotations.Nullable;

/**
 * A way of counting. A rule selects one by its bean name. The arithmetic is in {@link Usage}; the
 * store owns atomicity, expiry and the clock.
 */
public interface Algorithm {

  /** The state of a key that has used nothing. */
  Usage newUsage();

  /**
   * The twin of {@link Usage} for Redis, or null if this algorithm cannot run there. It is a Lua
   * chunk that returns a table of functions over a state {@code s}, a table that starts empty:
   * {@code available(s, q, now)}, {@code millis_until(s, q, now, permits)}, {@code take(s, q, now,
   * permits)}, {@code give_back(s, q, now, permits, receipt)} and, if it paces, {@code delay(s, q,
   * now)}. {@code q} has {@code limit}, {@code window}, {@code burst} and {@code max_wait}.
   */
  default @Nullable String lua() {
    return null;
  }

  /** Whether {@link Quota#burst} may differ from the limit. */
  default boolean hasBurst() {
    return false;
  }

  /** Whether admitted requests are held for {@link Usage#delay}. */
  default boolean paces() {
    return false;
  }

  /** Whether {@link Usage#force} accepts permits that do not fit, as an actual cost needs. */
  default boolean takesDebt() {
    return false;
  }

  /** Whether permits are in flight: renewed while their call runs, and given back when it ends. */
  default boolean holdsInFlight() {
    return false;
  }

  /** The largest limit or burst for which the arithmetic is exact. */
  default long maxLimit() {
    return Quota.MAX_PERMITS;
  }
}
