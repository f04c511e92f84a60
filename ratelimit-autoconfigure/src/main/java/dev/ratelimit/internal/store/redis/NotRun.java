package dev.ratelimit.internal.store.redis;

import java.util.regex.Pattern;

/** A call failed before it was sent, so a refund in it can be sent again without doubling it. */
final class NotRun extends RuntimeException {

  private static final long serialVersionUID = 1;

  /** Errors with which Redis turns a script away, or stops it at its first write. */
  private static final Pattern TURNED_AWAY =
      Pattern.compile(
          "\\b(OOM|READONLY|LOADING|BUSY|MISCONF|NOREPLICAS|MASTERDOWN|CLUSTERDOWN|NOAUTH)\\b");

  NotRun(Throwable cause) {
    super(cause.getMessage(), cause, false, false);
  }

  /** Whether a call that failed so has certainly changed nothing. */
  static boolean explains(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof NotRun) {
        return true;
      }
    }
    return TURNED_AWAY.matcher(Link.messageOf(failure)).find();
  }
}
