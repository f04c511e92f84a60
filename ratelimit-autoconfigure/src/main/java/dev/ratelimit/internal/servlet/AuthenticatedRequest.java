package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.SecurityUsers;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;

/** A request from before Spring Security, with the user that Security has found since. */
final class AuthenticatedRequest extends HttpServletRequestWrapper {

  private final Authentication user;

  private AuthenticatedRequest(HttpServletRequest request, Authentication user) {
    super(request);
    this.user = user;
  }

  /** The request itself if it knows its user, or has none. */
  static HttpServletRequest of(HttpServletRequest request) {
    if (request.getUserPrincipal() != null) {
      return request;
    }
    Authentication user = SecurityContextHolder.getContext().getAuthentication();
    return user == null || !SecurityUsers.isKnown(user)
        ? request
        : new AuthenticatedRequest(request, user);
  }

  @Override
  public Principal getUserPrincipal() {
    return user;
  }

  @Override
  public String getRemoteUser() {
    return user.getName();
  }

  @Override
  public boolean isUserInRole(String role) {
    return SecurityUsers.hasRole(user, role);
  }
}
