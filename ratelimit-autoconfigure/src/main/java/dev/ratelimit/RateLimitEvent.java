package dev.ratelimit;

import java.time.Duration;

/** The application events of the limiter. They are published on a thread of their own. */
public sealed interface RateLimitEvent {

  /**
   * A key was refused for the first time in a window.
   *
   * @param rule the rule's name
   * @param key the key, which may be a secret
   * @param retryAfter how long until the request would fit
   * @param shadow whether the rule only reports
   */
  record KeyRefused(String rule, String key, Duration retryAfter, boolean shadow)
      implements RateLimitEvent {
    @Override
    public String toString() {
      return "KeyRefused[rule=" + rule + ", retryAfter=" + retryAfter + ", shadow=" + shadow + "]";
    }
  }

  /**
   * A key's block began.
   *
   * @param rule the rule's name
   * @param key the key, which may be a secret
   * @param duration how long the block lasts
   * @param shadow whether the rule only reports
   */
  record KeyBlocked(String rule, String key, Duration duration, boolean shadow)
      implements RateLimitEvent {
    @Override
    public String toString() {
      return "KeyBlocked[rule=" + rule + ", duration=" + duration + ", shadow=" + shadow + "]";
    }
  }

  /**
   * The store, or a shard of it, stopped answering.
   *
   * @param cause what went wrong
   */
  record StoreDown(Throwable cause) implements RateLimitEvent {}

  /** The whole store answers again. */
  record StoreUp() implements RateLimitEvent {}
}
