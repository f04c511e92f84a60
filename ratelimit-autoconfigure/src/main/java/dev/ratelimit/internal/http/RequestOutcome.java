package dev.ratelimit.internal.http;

import dev.ratelimit.internal.engine.Ending;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.DisconnectedClientHelper;

/** Judges whether a request failed, for the rules that count failures or successes. */
final class RequestOutcome {

  private boolean failed;
  private boolean hungUp;
  private boolean authenticated;
  private boolean reachedApplication;

  /** The status that the client had been sent when the response broke off, or 0. */
  private int sentStatus;

  void authenticationFailed() {
    failed = true;
  }

  boolean hasFailed() {
    return failed;
  }

  void authenticated() {
    authenticated = true;
  }

  void reachedApplication() {
    reachedApplication = true;
  }

  /**
   * Once a status is sent it stands: else a client could read a stream and break it off for free.
   */
  void brokeOff(@Nullable Throwable cause, int statusIfSent) {
    if (statusIfSent != 0) {
      sentStatus = sentStatus != 0 ? sentStatus : statusIfSent;
    } else if (cause != null && DisconnectedClientHelper.isClientDisconnectedException(cause)) {
      hungUp = true;
    } else {
      failed = true;
    }
  }

  void hungUp() {
    hungUp = true;
  }

  /**
   * Form login redirects either way, and an application's own AuthenticationManager may announce no
   * failures. So a POST that Security answers itself has failed, unless it announced a success.
   */
  Ending ending(int status, boolean securedPost) {
    if (hungUp && !failed) {
      return Ending.UNKNOWN;
    }
    return failed
            || (sentStatus != 0 ? sentStatus : status) >= 400
            || (securedPost && !reachedApplication && !authenticated)
        ? Ending.FAILED
        : Ending.SUCCEEDED;
  }
}
