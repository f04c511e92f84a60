package dev.ratelimit.internal.rule;

/** Whether a rule refuses. */
public enum Mode {
  /** Refuse what is over the limit. */
  ENFORCE,
  /** Count and report, but refuse nothing and send no headers. */
  SHADOW
}
