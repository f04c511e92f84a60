package dev.ratelimit.replay.log;

/** The logs cannot be read as they are. The message is for the person who gave them. */
public final class LogException extends RuntimeException {
  private static final long serialVersionUID = 1;

  LogException(String message) {
    super(message);
  }
}
