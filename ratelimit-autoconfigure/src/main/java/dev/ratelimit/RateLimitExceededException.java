package dev.ratelimit;

/**
 * A {@link RateLimited} method was called over its limit, or an HTTP client over that of a rule
 * with {@code hosts}. In a request the first becomes a 429, and the second a 503.
 */
public final class RateLimitExceededException extends RateLimitException {
  private static final long serialVersionUID = 1;

  private final boolean outbound;

  /** Reports the given refusal. */
  public RateLimitExceededException(Refusal refusal) {
    this(refusal, false);
  }

  /** Reports a refusal that may be of an {@link #isOutbound outbound} call. */
  public RateLimitExceededException(Refusal refusal, boolean outbound) {
    super("Rate limit exceeded: ", refusal);
    this.outbound = outbound;
  }

  /** Whether the application's own call to another host was refused, and not its caller. */
  public boolean isOutbound() {
    return outbound;
  }
}
