package dev.ratelimit.store;

import dev.ratelimit.Decision;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps usage, and owns atomicity, expiry and the clock. An application's own bean replaces Redis
 * and SQL, and serves every rule but those with {@code store: memory}.
 *
 * <p>A future that fails, or is not complete within the {@link #timeout}, hands the request to the
 * failure policy.
 */
public interface RateLimitStore {

  /**
   * Takes all the charges if all fit, and otherwise changes nothing. Gives one decision for each,
   * in order, which says whether that charge fits. The charges are of one {@link #partitionOf
   * partition}, and no two share a key.
   */
  CompletableFuture<List<Decision>> acquire(List<Charge> charges);

  /** Gives back all or part of a charge, by the receipt of the decision that admitted it. */
  CompletableFuture<?> refund(Charge charge, long receipt);

  /** Forgets what the charge's key has used. */
  CompletableFuture<?> reset(Charge charge);

  /** Forgets every key. */
  void clear();

  /** A shortcut: {@link #acquire} for one charge if that needs no waiting, or else null. */
  default @Nullable Decision acquireAtOnce(Charge charge) {
    return null;
  }

  /** Charges with equal partitions are decided in one atomic step; others refund one another. */
  default Object partitionOf(Charge charge) {
    return this;
  }

  /** The longest that a request waits for a future of an application's own store. */
  default Duration timeout() {
    return Duration.ofSeconds(1);
  }

  /** Whether {@link #acquire} honours a {@link Charge.Kind#FORCE}, as an actual cost needs. */
  default boolean forces() {
    return false;
  }

  /** Whether {@link #renew} works, as {@code algorithm: concurrency} needs. */
  default boolean renews() {
    return false;
  }

  /** Keeps an admission's permits in flight for another window. Its receipt stays the same. */
  default CompletableFuture<?> renew(Charge charge, long receipt) {
    return CompletableFuture.failedFuture(new UnsupportedOperationException("renew"));
  }
}
