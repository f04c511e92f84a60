package dev.ratelimit.internal.http;

/** How Spring Security says that it has authenticated a request. */
public enum Authenticated {
  /** One of its login filters, such as form login's, has signed the user in. */
  BY_LOGIN_FILTER,
  /** A user's name and password were right, from a form or from HTTP Basic. */
  BY_PASSWORD,
  /** By what a caller may send beside a guess: a remember-me cookie or a certificate. */
  BY_EARLIER_LOGIN,
  /** By anything else, such as a token, an API key or a one-time code. */
  OTHERWISE
}
