package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method, as it was read at start-up.
 *
 * @param isAsync whether {@code @Async} asks to run it on another thread
 */
record LimitedMethod(
    String label, MethodRole role, ReturnType returns, boolean isAsync, List<AppliedRule> rules) {

  /** The rule, if there is only one and the call is nothing but a charge and the method itself. */
  @Nullable AppliedRule soleRule() {
    return rules.size() == 1
            && returns.style() == ReturnType.Style.VALUE
            && !role.isListener()
            && rules.get(0).actualCost() == null
        ? rules.get(0)
        : null;
  }

  /** The fallback of an annotation that refused. */
  @Nullable Fallback fallbackFor(RateLimitException refusal) {
    for (String name : refusal.refusal().rules()) {
      for (AppliedRule rule : rules) {
        Fallback fallback = rule.fallback();
        if (fallback != null && rule.isOf(name) && fallback.takes(refusal)) {
          return fallback;
        }
      }
    }
    return null;
  }
}
