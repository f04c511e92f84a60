package dev.ratelimit.internal.engine;

/** How a call ended, for the rules that count only some. */
public enum Ending {
  SUCCEEDED,
  FAILED,
  /** The caller hung up, or the outcome cannot be seen. Every charge stands. */
  UNKNOWN
}
