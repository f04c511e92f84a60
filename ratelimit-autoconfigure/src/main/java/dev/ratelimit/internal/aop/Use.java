package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Cost;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One rule as one annotation applies it.
 *
 * @param method the annotated method, for people to read
 * @param ruleName the rule's name
 * @param ownRule the rule, if the annotation defines it
 * @param keySource a source in place of the rule's own
 * @param keyFormula an expression in place of the rule's source
 * @param cost a cost in place of the rule's own
 * @param parameters the positions of the arguments, by the names that expressions use
 */
record Use(
    String method,
    String ruleName,
    @Nullable Rule ownRule,
    @Nullable KeySource keySource,
    @Nullable Formula keyFormula,
    @Nullable Cost cost,
    Map<String, Integer> parameters) {

  boolean isOf(Rule rule) {
    return Names.canonical(ruleName).equals(Names.canonical(rule.name()));
  }

  /** Rejects rules under which this annotation would not work. */
  void check(RuleSet rules) {
    if (keyFormula != null && ruleIn(rules).key().isGlobal()) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + method + ", key",
          keyFormula,
          "the global rule '" + ruleName + "' would ignore it",
          "no key, or a rule with another key source");
    }
    ruleIn(rules);
  }

  private Rule ruleIn(RuleSet rules) {
    Rule rule = ownRule != null ? ownRule : rules.find(ruleName);
    if (rule == null) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + method,
          ruleName,
          "there is no such rule",
          "the name of a rule under ratelimit.rules: " + rules.names());
    }
    return rule;
  }

  /** What this call must pay, or null if the rule's condition lets it off. */
  @Nullable Claim claim(
      Claims claims, RuleSet rules, @Nullable InboundRequest visit, @Nullable Object[] arguments) {
    Rule rule = ruleIn(rules);
    if (visit != null && !rule.scope().holdsFor(visit)) {
      return null;
    }
    Formula.Variables variables =
        name -> {
          Integer position = parameters.get(name);
          return position != null ? arguments[position] : visit != null ? visit.request() : null;
        };
    Claim claim =
        claims.ofCall(rule, visit, new Claims.CallTerms(keySource, keyFormula, cost), variables);
    if (claim == null) {
      throw noKey(
          keyFormula != null
              ? "its key " + keyFormula + " has no value, and there is no address to fall back to"
              : "its key "
                  + (keySource != null ? keySource : rule.key())
                  + " needs one. Give it an expression, or use global");
    }
    return claim;
  }

  private IllegalStateException noKey(String why) {
    return new IllegalStateException(
        "@RateLimited " + method + " was called outside a request, but " + why);
  }
}
