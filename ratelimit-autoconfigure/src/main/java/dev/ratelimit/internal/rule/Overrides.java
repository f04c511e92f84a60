package dev.ratelimit.internal.rule;

import org.jspecify.annotations.Nullable;

/** What an operator or a partner has put ahead of the configured limits. Answers from memory. */
public interface Overrides {

  Overrides NONE = new Overrides() {};

  /**
   * A key's own limit.
   *
   * @param limit permits per window; 0 is a ban
   * @param millisLeft until it ends, or 0 if it lasts until it is removed
   */
  record KeyLimit(long limit, long millisLeft) {}

  default @Nullable KeyLimit of(Rule rule, Key key) {
    return null;
  }

  /** How long the whole rule is still paused, or 0. */
  default long pausedMillis(Rule rule) {
    return 0;
  }
}
