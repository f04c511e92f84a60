package dev.ratelimit;

import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/** A bean that gives a request's key or tier, for {@code bean:NAME}. */
@FunctionalInterface
public interface KeyResolver {

  /** The value, or null for none: a key then falls back to the client's address. */
  @Nullable String resolve(HttpServletRequest request);

  /**
   * Whether this must run after authentication. Say no for a rule that has to see the requests that
   * Spring Security answers itself, such as form logins.
   */
  default boolean needsUser() {
    return true;
  }
}
