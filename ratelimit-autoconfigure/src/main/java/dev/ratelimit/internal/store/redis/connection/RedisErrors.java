package dev.ratelimit.internal.store.redis.connection;

import org.springframework.core.NestedExceptionUtils;

/** Reads Redis's errors by their text, since each client has its own exceptions for them. */
public final class RedisErrors {

  private RedisErrors() {}

  /** Whether the failure's root names the given error, which older servers wrap in text. */
  public static boolean says(Throwable failure, String error) {
    return messageOf(failure).contains(error);
  }

  public static String messageOf(Throwable failure) {
    return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
  }
}
