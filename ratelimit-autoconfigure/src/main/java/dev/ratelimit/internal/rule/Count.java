package dev.ratelimit.internal.rule;

/**
 * Which requests keep their charge. All are charged first, so that parallel ones cannot slip by.
 */
public enum Count {
  /** Every request. */
  ALL,
  /** A status of 400 or more, an exception, or a failed authentication. */
  FAILURES,
  /** The others. */
  SUCCESSES;

  public boolean keeps(boolean failed) {
    return this == ALL || failed == (this == FAILURES);
  }
}
