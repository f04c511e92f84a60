package dev.ratelimit;

import java.io.Serializable;
import java.time.Duration;

/**
 * One rule's answer for one key.
 *
 * @param status the answer and its reason
 * @param limit the permits per window that apply to this key
 * @param remaining the permits left after this decision
 * @param waitMillis the {@link #delay} of an admission, or the {@link #retryAfter} of a refusal
 * @param resetMillis see {@link #resetAfter}
 * @param decidedAt when, in milliseconds since the epoch on the store's clock
 * @param receipt what the store needs to refund this charge; of no meaning to callers
 */
public record Decision(
    Status status,
    long limit,
    long remaining,
    long waitMillis,
    long resetMillis,
    long decidedAt,
    long receipt)
    implements Serializable {

  /** Why a request was admitted or refused. */
  public enum Status {
    /** The cost fits. */
    ALLOWED,
    /** No limit applies: an unlimited tier, an exempt address, or limiting switched off. */
    UNLIMITED,
    /** The store failed and the rule admits. */
    FAILED_OPEN,
    /** The cost does not fit yet. */
    REFUSED,
    /** The cost is above the capacity, or the limit is 0. */
    NEVER_FITS,
    /** The key is serving its {@code block-for} time. */
    BLOCKED,
    /** The store failed and the rule refuses. */
    FAILED_CLOSED
  }

  /** The answer where no limit applies. */
  public static final Decision UNLIMITED =
      new Decision(Status.UNLIMITED, Long.MAX_VALUE, Long.MAX_VALUE, 0, 0, 0, 0);

  /** Whether the request may go ahead. */
  public boolean allowed() {
    return status == Status.ALLOWED || status == Status.UNLIMITED || status == Status.FAILED_OPEN;
  }

  /** Whether waiting cannot help. {@link #retryAfter} is then one window. */
  public boolean neverFits() {
    return status == Status.NEVER_FITS;
  }

  /** Whether the failure policy answered, so that the quota figures are unknown. */
  public boolean storeFailed() {
    return status == Status.FAILED_OPEN || status == Status.FAILED_CLOSED;
  }

  /** How long until this cost fits; zero if it was admitted. */
  public Duration retryAfter() {
    return Duration.ofMillis(allowed() ? 0 : waitMillis);
  }

  /** How long until the key has fully recovered. */
  public Duration resetAfter() {
    return Duration.ofMillis(resetMillis);
  }

  /** How long an admitted caller must wait to keep a leaky bucket's pace; otherwise zero. */
  public Duration delay() {
    return Duration.ofMillis(allowed() ? waitMillis : 0);
  }
}
