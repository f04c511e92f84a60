package dev.ratelimit;

/**
 * What a call has been charged, and the handle for all that follows: settling at the actual cost,
 * cancelling, and freeing a permit in flight. Any thread may use it, and no method waits for a
 * store.
 *
 * <pre>{@code
 * try (Reservation r = limiter.reserve("tokens", key, 1000)) {
 *   if (r.allowed()) r.settle(callTheModel().tokens());
 * }
 * }</pre>
 *
 * <p>A handler can take its request's reservation as an argument. The request closes that one.
 */
public interface Reservation extends AutoCloseable {

  /** Whether the call may go ahead. */
  default boolean allowed() {
    return decision().allowed();
  }

  /** The answer. Of several rules, that with the longest wait or the least left. */
  Decision decision();

  /**
   * Replaces the estimate with the actual cost. A lower cost is given back; a higher one is charged
   * even if it does not fit. Only the first settlement of a rule counts, before or after {@link
   * #close}. In a request this settles the rules that have an {@code actual-cost}, or else the one
   * that has a {@code cost}.
   *
   * @throws IllegalStateException if several rules could be meant, or if the cost is higher and the
   *     application's own algorithm or store cannot take debt
   */
  void settle(long actualCost);

  /** Settles one rule. Does nothing if that rule charged nothing, as for an exempt caller. */
  void settle(String rule, long actualCost);

  /**
   * Says that the application's own login has accepted the credentials, so that {@code
   * failed-logins} rules give the attempt back. Spring Security's logins need no such call.
   */
  void loginSucceeded();

  /** Gives back all that is not yet settled. */
  void cancel();

  /** Keeps an estimate that is not settled, and frees permits in flight. */
  @Override
  void close();
}
