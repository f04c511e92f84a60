package dev.ratelimit;

/** A call that the limiter did not let through. */
public abstract sealed class RateLimitException extends RuntimeException
    permits RateLimitExceededException, RateLimiterUnavailableException {

  private static final long serialVersionUID = 1;

  private final Refusal refusal;

  // No stack trace: a flood of refusals must be cheap, and the message names the rules.
  RateLimitException(String message, Refusal refusal) {
    super(message + String.join(", ", refusal.rules()), null, true, false);
    this.refusal = refusal;
  }

  /** The refusing rules and their answers. */
  public Refusal refusal() {
    return refusal;
  }

  /** The decision with the longest wait. */
  public Decision decision() {
    return refusal.decision();
  }
}
