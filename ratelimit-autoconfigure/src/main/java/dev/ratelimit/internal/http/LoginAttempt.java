package dev.ratelimit.internal.http;

import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * A request that is charged under a {@code failed-logins} rule, until it is seen to authenticate.
 *
 * <p>What authenticates must be what was tried. A guesser may send a session or Basic credentials
 * of his own along with a guess in the form, and those must not buy the guess back.
 */
final class LoginAttempt {

  private final LimitedRequest request;
  private final boolean hasPasswordHeader;

  /** Whether the header is the only place where a guess can be. */
  private final boolean headerOnly;

  /** Security has accepted something, though perhaps not what is tried. */
  private boolean authenticatedOnTheWay;

  private boolean inApplication;
  private @Nullable String userAtEntry;

  LoginAttempt(LimitedRequest request, boolean submitsLogin) {
    this.request = request;
    hasPasswordHeader = request.hasPasswordHeader();
    headerOnly = hasPasswordHeader && !(submitsLogin && request.hasContent());
  }

  void authenticated(Authenticated how) {
    if (how == Authenticated.BY_EARLIER_LOGIN) {
      return;
    }
    if (inApplication
        || how == Authenticated.BY_LOGIN_FILTER
        || (how == Authenticated.BY_PASSWORD && !hasPasswordHeader)) {
      succeeded();
    } else {
      authenticatedOnTheWay = true;
    }
  }

  /**
   * An AuthenticationManager of the application's own may announce nothing, so look at the user.
   */
  void reachedApplication() {
    inApplication = true;
    userAtEntry = request.user();
    if (headerOnly
        && userAtEntry != null
        && (authenticatedOnTheWay
            || request.header(HttpHeaders.COOKIE) == null
            || LoginRequests.names(request.header(HttpHeaders.AUTHORIZATION), userAtEntry))) {
      succeeded();
    }
  }

  void leftApplication() {
    String user = request.user();
    if (user != null && !user.equals(userAtEntry)) {
      succeeded();
    }
  }

  /**
   * A filter may authenticate and then answer itself: with a token, or with 403 for want of a role.
   */
  void ended(int status) {
    if (authenticatedOnTheWay && !inApplication && (headerOnly ? status != 401 : status < 300)) {
      succeeded();
    }
  }

  private void succeeded() {
    request.reservation().loginEnded(true);
  }
}
