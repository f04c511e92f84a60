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
  SUCCESSES,
  /** Every attempt that is not seen to authenticate. */
  FAILED_LOGINS;

  /** Whether a request that ends so, and has not been given back as a login, stays charged. */
  public boolean keeps(boolean failed) {
    return this == ALL || this == FAILED_LOGINS || failed == (this == FAILURES);
  }

  /** Whether most charges are given back, so that a refusal by running requests will not last. */
  public boolean expectsRefunds() {
    return this == FAILURES || this == FAILED_LOGINS;
  }
}
