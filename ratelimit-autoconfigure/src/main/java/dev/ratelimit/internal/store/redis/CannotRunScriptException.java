package dev.ratelimit.internal.store.redis;

/** Redis answers at start-up, but forbids what every decision needs. The message is its own. */
public final class CannotRunScriptException extends RuntimeException {

  private static final long serialVersionUID = 1;

  CannotRunScriptException(String message) {
    super(message);
  }
}
