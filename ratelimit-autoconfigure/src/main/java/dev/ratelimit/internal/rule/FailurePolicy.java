package dev.ratelimit.internal.rule;

/** What a rule does when its store fails. */
public enum FailurePolicy {
  /** Admit. */
  OPEN,
  /** Refuse, with 503. */
  CLOSED,
  /** Limit in this instance's memory. */
  LOCAL
}
