package dev.ratelimit;

/**
 * A key's own limit, per window of the rule.
 *
 * @param permits permits per window
 * @param burst the capacity, for the algorithms that have one
 */
public record Limit(long permits, long burst) {

  /** No limit at all. */
  public static final Limit UNLIMITED = of(Long.MAX_VALUE);

  /** A limit whose burst is the same number. */
  public static Limit of(long permits) {
    return new Limit(permits, permits);
  }
}
