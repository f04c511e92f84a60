package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Quota;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/**
 * How many permits a request takes.
 *
 * @param fixed the cost if there is no formula, or if it gives no usable number
 * @param formula the cost as an expression
 */
public record Cost(long fixed, @Nullable Formula formula) {

  static final Cost ONE = new Cost(1, null);

  /** Reads a number or an expression. */
  public static Cost parse(
      String where, String text, Map<String, Class<?>> variables, BeanFactory beans) {
    if (text.matches("\\s*\\d{1,10}\\s*") && Long.parseLong(text.strip()) <= Quota.MAX_PERMITS) {
      return new Cost(Long.parseLong(text.strip()), null);
    }
    String accepted = RuleProperties.accepted("cost");
    if (text.matches("[-+\\d.,_\\s]+")) {
      throw new InvalidConfigurationException(
          where, text, "not a whole number of permits", accepted);
    }
    var formula = new Formula(where, text, variables, beans);
    if (formula.isText()) {
      throw new InvalidConfigurationException(where, text, Formula.QUOTED, accepted);
    }
    return new Cost(1, formula);
  }

  /** A fraction is rounded up. A formula that fails, or gives less than 0, costs 1 and never 0. */
  long of(Formula.Variables variables) {
    long permits = formula == null ? fixed : formula.permits(variables);
    if (formula != null && permits < 0) {
      formula.complain("gave no number of 0 or more");
      return fixed;
    }
    return permits;
  }

  @Override
  public String toString() {
    return formula != null ? formula.toString() : Long.toString(fixed);
  }
}
