package dev.ratelimit.internal;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.Refusal;

/** Which exception a refused call gets. */
public final class RefusalExceptions {

  private RefusalExceptions() {}

  public static RateLimitException of(Refusal refusal, boolean outbound) {
    return refusal.decision().storeFailed()
        ? new RateLimiterUnavailableException(refusal)
        : new RateLimitExceededException(refusal, outbound);
  }
}
