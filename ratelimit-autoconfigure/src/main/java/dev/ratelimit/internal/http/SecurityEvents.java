package dev.ratelimit.internal.http;

import java.lang.reflect.Modifier;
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
    boolean isPassword = token instanceof UsernamePasswordAuthenticationToken;
    if (event instanceof AbstractAuthenticationFailureEvent) {
      request.authenticationFailed(isPassword);
    } else if (event instanceof InteractiveAuthenticationSuccessEvent login) {
      boolean isKnown = isLoginFilter(login.getGeneratedBy());
      request.authenticated(
          how(token, isKnown ? Authenticated.BY_LOGIN_FILTER : Authenticated.BY_OWN_FILTER));
    } else if (event instanceof AuthenticationSuccessEvent) {
      request.authenticated(
          how(token, isPassword ? Authenticated.BY_PASSWORD : Authenticated.OTHERWISE));
    } else {
      // Such as a logout, which Security answers itself and which has not failed.
      request.authenticated(Authenticated.WITHOUT_LOGIN);
    }
  }

  /** Applications build their token filters on Security's abstract ones, as well as logins. */
  private static boolean isLoginFilter(Class<?> filter) {
    Class<?> base = filter;
    while (base != null && !base.getName().startsWith("org.springframework.security.")) {
      base = base.getSuperclass();
    }
    return base != null && !Modifier.isAbstract(base.getModifiers());
  }

  /** As it was announced, unless the user is of a kind for which no password is tried. */
  public static Authenticated how(Authentication user, Authenticated announced) {
    // By name, since that class is in spring-security-web.
    return user instanceof RememberMeAuthenticationToken
            || user.getClass().getSimpleName().startsWith("PreAuthenticated")
        ? Authenticated.WITHOUT_LOGIN
        : announced;
  }
}
