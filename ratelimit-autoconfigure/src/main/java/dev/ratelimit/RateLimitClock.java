package dev.ratelimit;

/**
 * As a bean, the time for every built-in store. Without one, memory uses the system's clock, and
 * Redis and the database their own. Redis expires keys in real time, so with this bean its TTLs are
 * at least an hour.
 */
@FunctionalInterface
public interface RateLimitClock {

  /** Milliseconds since the epoch. */
  long millis();
}
