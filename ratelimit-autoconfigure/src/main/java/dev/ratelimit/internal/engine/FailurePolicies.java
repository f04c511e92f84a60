package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.rule.FailurePolicy;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.store.StoreFailure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What becomes of a claim whose store has failed. */
final class FailurePolicies {

  private static final ThrottledLog log = new ThrottledLog(FailurePolicies.class);
  private static final long UNAVAILABLE_RETRY_MILLIS = 1000;

  private FailurePolicies() {}

  /** Decides each claim, or adds it to those that memory will decide, if there are such. */
  static void apply(List<Answer> answers, Throwable failure, @Nullable List<Answer> forMemory) {
    boolean overload = failure instanceof StoreFailure known && known.isOverload();
    for (Answer answer : answers) {
      Rule rule = answer.rule;
      if (!(failure instanceof StoreFailure)) {
        log.warn("Rule '" + rule.name() + "' falls to its failure-policy: " + failure);
      }
      boolean inMemory = overload || rule.failurePolicy() == FailurePolicy.LOCAL;
      if (rule.failurePolicy() == FailurePolicy.CLOSED && !rule.isShadow()) {
        answer.decide(unavailable(rule));
      } else if (inMemory && forMemory != null && !rule.isShadow()) {
        forMemory.add(answer);
      } else {
        answer.decide(withoutFigures(rule, Decision.Status.FAILED_OPEN, 0));
      }
    }
  }

  static Decision unavailable(Rule rule) {
    return withoutFigures(rule, Decision.Status.FAILED_CLOSED, UNAVAILABLE_RETRY_MILLIS);
  }

  private static Decision withoutFigures(Rule rule, Decision.Status status, long waitMillis) {
    return new Decision(status, rule.quotas().base().limit(), 0, waitMillis, 0, 0, 0);
  }
}
