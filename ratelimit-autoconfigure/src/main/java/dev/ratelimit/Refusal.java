package dev.ratelimit;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * Why a request was turned away.
 *
 * @param decisions the answers of the refusing rules, never empty
 */
public record Refusal(List<RuleDecision> decisions) implements Serializable {

  /** The names of the refusing rules. */
  public List<String> rules() {
    List<String> rules = new ArrayList<>(decisions.size());
    for (RuleDecision each : decisions) {
      if (!rules.contains(each.rule())) {
        rules.add(each.rule());
      }
    }
    return rules;
  }

  /** The decision with the longest wait. */
  public Decision decision() {
    Decision longest = decisions.get(0).decision();
    for (RuleDecision each : decisions) {
      if (each.decision().waitMillis() > longest.waitMillis()) {
        longest = each.decision();
      }
    }
    return longest;
  }

  /** The value of {@code Retry-After}: rounded up, so that an obedient client is never early. */
  public long retryAfterSeconds() {
    return Math.max(1, (decision().waitMillis() + 999) / 1000);
  }
}
