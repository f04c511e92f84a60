package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.rule.FailurePolicy;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.store.StoreFailure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What becomes of claims whose store has failed. */
final class FailurePolicies {

  private static final ThrottledLog log = new ThrottledLog(FailurePolicies.class);
  private static final long UNAVAILABLE_RETRY_MILLIS = 1000;

  private FailurePolicies() {}

  /** Decides each claim, or adds it to those that memory will decide, if there are such. */
  static void apply(List<Claim> claims, Throwable failure, @Nullable List<Claim> forMemory) {
    boolean overload = failure instanceof StoreFailure known && known.isOverload();
    for (Claim claim : claims) {
      Rule rule = claim.rule;
      if (!(failure instanceof StoreFailure)) {
        log.warn("Rule '" + rule.name() + "' falls to its failure-policy: " + failure);
      }
      boolean inMemory = overload || rule.failurePolicy() == FailurePolicy.LOCAL;
      if (inMemory && forMemory != null && !rule.isShadow() && !failsClosed(rule)) {
        forMemory.add(claim);
      } else {
        claim.decide(answerOf(rule));
      }
    }
  }

  private static boolean failsClosed(Rule rule) {
    return rule.failurePolicy() == FailurePolicy.CLOSED && !rule.isShadow();
  }

  /** The answer of a rule that has no store to ask. */
  static Decision answerOf(Rule rule) {
    return failsClosed(rule)
        ? unavailable(rule)
        : new Decision(Decision.Status.FAILED_OPEN, rule.limits().base().limit(), 0, 0, 0, 0, 0);
  }

  static Decision unavailable(Rule rule) {
    long limit = rule.limits().base().limit();
    return new Decision(Decision.Status.FAILED_CLOSED, limit, 0, UNAVAILABLE_RETRY_MILLIS, 0, 0, 0);
  }
}
