package dev.ratelimit.internal.http;

import java.security.Principal;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;

/** Reads a principal that Spring Security has made. Needs Security's classes. */
public final class SecurityUsers {
  private SecurityUsers() {}

  /** False for Security's stand-in for a caller who has not signed in. */
  public static boolean isKnown(Principal principal) {
    return !(principal instanceof Authentication user)
        || (user.isAuthenticated() && !(user instanceof AnonymousAuthenticationToken));
  }

  public static boolean hasRole(Principal principal, String role) {
    return principal instanceof Authentication user
        && AuthorityUtils.authorityListToSet(user.getAuthorities())
            .contains(role.startsWith("ROLE_") ? role : "ROLE_" + role);
  }
}
