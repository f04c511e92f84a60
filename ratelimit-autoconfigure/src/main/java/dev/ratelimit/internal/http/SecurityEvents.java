package dev.ratelimit.internal.http;

import org.springframework.security.authentication.RememberMeAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.authentication.event.AbstractAuthenticationEvent;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;
import org.springframework.security.authentication.event.AuthenticationSuccessEvent;
import org.springframework.security.authentication.event.InteractiveAuthenticationSuccessEvent;
import org.springframework.security.core.Authentication;

/** Tells a request how Spring Security's authentication of it went. Needs Security's classes. */
public final class SecurityEvents {

  private SecurityEvents() {}

  public static void tell(LimitedRequest request, AbstractAuthenticationEvent event) {
    Authentication token = event.getAuthentication();
    if (event instanceof AbstractAuthenticationFailureEvent) {
      request.authenticationFailed(token instanceof UsernamePasswordAuthenticationToken);
    } else if (event instanceof InteractiveAuthenticationSuccessEvent) {
      request.authenticated(how(token, true));
    } else if (event instanceof AuthenticationSuccessEvent) {
      request.authenticated(how(token, false));
    } else {
      // Such as a logout, which Security answers itself and which has not failed.
      request.authenticated(Authenticated.BY_EARLIER_LOGIN);
    }
  }

  public static Authenticated how(Authentication user, boolean byLoginFilter) {
    // By name, since that class is in spring-security-web.
    if (user instanceof RememberMeAuthenticationToken
        || user.getClass().getSimpleName().startsWith("PreAuthenticated")) {
      return Authenticated.BY_EARLIER_LOGIN;
    }
    if (byLoginFilter) {
      return Authenticated.BY_LOGIN_FILTER;
    }
    return user instanceof UsernamePasswordAuthenticationToken
        ? Authenticated.BY_PASSWORD
        : Authenticated.OTHERWISE;
  }
}
