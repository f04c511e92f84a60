package dev.ratelimit.internal.http;

/** How Spring Security says that it has authenticated a request. */
public enum Authenticated {
  /** A filter that is known to be a login, such as form login's, has signed the user in. */
  BY_LOGIN_FILTER,
  /** A filter of the application's own says that it has, though it may only have read a token. */
  BY_OWN_FILTER,
  /** As a user's name and password, which is also how many applications present their tokens. */
  BY_PASSWORD,
  /** With no password tried: by a remember-me cookie or a certificate, or for a logout. */
  WITHOUT_LOGIN,
  /** By anything else, such as a token, an API key or a one-time code. */
  OTHERWISE
}
