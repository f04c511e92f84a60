package dev.ratelimit.internal.http;

import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.rule.Count;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * A request that is charged under a {@code failed-logins} rule, until it is seen to authenticate.
 *
 * <p>What authenticates must be what was tried. A guesser may send a session, a token or Basic
 * credentials of his own along with a guess in the form, and those must not buy the guess back. So
 * what a filter accepts and passes on is no login, unless the request has no room for a guess.
 */
final class LoginAttempt {

  private static final ThrottledLog log = new ThrottledLog(LoginAttempt.class);

  private final LimitedRequest request;

  /** Whether the header is the only place where a guess can be. */
  private final boolean headerOnly;

  /** Security has accepted something, though perhaps not what is tried. */
  private boolean authenticatedOnTheWay;

  /** And that looked like a login, which may well end in a redirect. */
  private boolean mayRedirect;

  private boolean inApplication;
  private boolean givenBack;
  private @Nullable String userAtEntry;

  LoginAttempt(LimitedRequest request, boolean submitsLogin) {
    this.request = request;
    headerOnly = hasPasswordHeader(request) && !(submitsLogin && hasContent(request));
  }

  /** Whether the request is an attempt under a {@code failed-logins} rule that matches it. */
  static boolean isMadeBy(LimitedRequest request, Routes.Match match) {
    return match.submitsLogin() || awaitsPasswordCheck(request, match);
  }

  /** Whether a password in the header is still unchecked at the place where the rule is charged. */
  static boolean awaitsPasswordCheck(LimitedRequest request, Routes.Match match) {
    return hasPasswordHeader(request) && (!match.needsUser() || request.user() == null);
  }

  /** For a request whose password was rejected, and which was not taken for an attempt. */
  static void warnOfUncounted(LimitedRequest request) {
    for (Routes.Match match : request.matches()) {
      if (match.rule().count() == Count.FAILED_LOGINS
          && !match.submitsLogin()
          && !hasPasswordHeader(request)) {
        log.warn(
            "Rule '%s' did not count a wrong password. Add the login's exact path to its paths"
                .formatted(match.rule().name()));
      }
    }
  }

  private static boolean hasPasswordHeader(LimitedRequest request) {
    return LoginRequests.holdsPassword(request.header(HttpHeaders.AUTHORIZATION));
  }

  /** Whether the request has a query or may have a body. */
  private static boolean hasContent(LimitedRequest request) {
    String length = request.header(HttpHeaders.CONTENT_LENGTH);
    return request.hasQuery()
        || request.header(HttpHeaders.TRANSFER_ENCODING) != null
        || (length != null
            ? !length.equals("0")
            : request.header(HttpHeaders.CONTENT_TYPE) != null);
  }

  void authenticated(Authenticated how) {
    if (how == Authenticated.WITHOUT_LOGIN) {
      return;
    }
    // A filter may announce its user only once the application has answered.
    if (how == Authenticated.BY_LOGIN_FILTER
        || (inApplication && how != Authenticated.BY_OWN_FILTER)) {
      succeeded();
    } else {
      authenticatedOnTheWay = true;
      mayRedirect |= how != Authenticated.OTHERWISE && !request.limiter.hasToken(request::header);
    }
  }

  void failed() {
    request.reservation().loginEnded(false);
  }

  /** Credentials were rejected by a check that another may follow and overrule. */
  void doubted() {
    if (givenBack) {
      failed();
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
    if (authenticatedOnTheWay
        && !inApplication
        && (headerOnly ? status != 401 : status < (mayRedirect ? 400 : 300))) {
      succeeded();
    }
  }

  private void succeeded() {
    givenBack = true;
    request.reservation().loginEnded(true);
  }
}
