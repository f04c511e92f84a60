package dev.ratelimit.internal.store.redis.connection;

import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A call failed before it was sent, so a refund in it can be sent again without doubling it. */
public final class NotRun extends RuntimeException {

  private static final long serialVersionUID = 1;

  /** Errors with which Redis turns a script away, or stops it at its first write. */
  private static final Pattern TURNED_AWAY =
      Pattern.compile(
          "\\b(OOM|READONLY|LOADING|BUSY|MISCONF|NOREPLICAS|MASTERDOWN|CLUSTERDOWN|NOAUTH)\\b");

  NotRun(Throwable cause) {
    super(cause.getMessage(), cause, false, false);
  }

  /** For a step that comes before a call is sent. */
  static <T> CompletableFuture<T> ifFails(CompletableFuture<T> step) {
    return step.exceptionallyCompose(
        failure -> CompletableFuture.failedFuture(new NotRun(failure)));
  }

  /** Whether a call that failed so has certainly changed nothing. */
  public static boolean explains(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof NotRun || cause instanceof Node.AlreadyClosedException) {
        return true;
      }
    }
    return TURNED_AWAY.matcher(RedisErrors.messageOf(failure)).find();
  }
}
