package dev.ratelimit;

/** The store failed under a rule that fails closed. In a request this becomes a 503. */
public final class RateLimiterUnavailableException extends RateLimitException {

  private static final long serialVersionUID = 1;

  /** Reports the given refusal. */
  public RateLimiterUnavailableException(Refusal refusal) {
    super("The rate limit store is unavailable for: ", refusal);
  }
}
