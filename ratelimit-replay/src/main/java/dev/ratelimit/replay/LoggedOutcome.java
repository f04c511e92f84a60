package dev.ratelimit.replay;

import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.replay.log.Request;

/** How a request ended, as far as its line tells. */
enum LoggedOutcome {
  UNKNOWN(Ending.UNKNOWN),
  FAILED(Ending.FAILED),
  SUCCEEDED(Ending.SUCCEEDED),
  /** It succeeded, and the line names a user. */
  AUTHENTICATED(Ending.SUCCEEDED);

  private static final int FIRST_FAILURE_STATUS = 400;

  private final Ending ending;

  LoggedOutcome(Ending ending) {
    this.ending = ending;
  }

  static LoggedOutcome of(Request request) {
    if (request.status() == Request.NO_STATUS) {
      return UNKNOWN;
    }
    if (request.status() >= FIRST_FAILURE_STATUS) {
      return FAILED;
    }
    Request.Http http = request.http();
    return http == null || http.user() == null ? SUCCEEDED : AUTHENTICATED;
  }

  void end(CallReservation reservation) {
    reservation.loginEnded(this == AUTHENTICATED);
    reservation.end(ending, null);
  }

  boolean countsUnder(Count count) {
    return count == Count.FAILED_LOGINS
        ? this != AUTHENTICATED
        : this == UNKNOWN || count.keeps(this == FAILED);
  }
}
