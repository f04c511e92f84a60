package dev.ratelimit.internal.rule;

/** What the meters count for each rule. */
public enum Outcome {
  ALLOWED,
  DENIED,
  SHADOW_DENIED,
  FAILED_OPEN,
  FAILED_CLOSED,
  /** Memory decided in place of the shared store. Counted beside the decision's own outcome. */
  LOCAL_FALLBACK
}
