package dev.ratelimit.replay;

/** Stops a replay, with a message for the person who ran it. */
final class ReplayException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ReplayException(String message) {
    super(message);
  }
}
