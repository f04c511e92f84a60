package dev.ratelimit;

/** A {@link RateLimited} method was called over its limit. In a request this becomes a 429. */
public final class RateLimitExceededException extends RateLimitException {

  private static final long serialVersionUID = 1;

  /** Reports the given refusal. */
  public RateLimitExceededException(Refusal refusal) {
    super("Rate limit exceeded: ", refusal);
  }
}
