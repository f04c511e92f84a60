package dev.ratelimit.internal.http;

/** The families of quota headers. */
public enum HeaderStyle {
  /** X-RateLimit-Limit, X-RateLimit-Remaining and X-RateLimit-Reset. */
  X_RATELIMIT,
  /** RateLimit and RateLimit-Policy, as in the IETF draft. */
  IETF,
  /** No quota headers. A refusal still has Retry-After. */
  NONE
}
