package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.engine.Claim;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Cost;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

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
    if (keyFormula != null && ruleIn(rules).key().globalKey() != null) {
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
  @Nullable Claim claim(RuleSet rules, @Nullable InboundRequest visit, @Nullable Object[] arguments) {
    Rule rule = ruleIn(rules);
    if (visit != null && !rule.scope().holdsFor(visit)) {
      return null;
    }
    Formula.Variables variables =
        name -> {
          Integer position = parameters.get(name);
          return position != null ? arguments[position] : visit != null ? visit.request() : null;
        };
    String key =
        keyFormula != null ? keyBy(keyFormula, variables, rule, visit) : keyOf(rule, visit);
    long permits = cost != null ? cost.of(variables) : rule.costOf(visit);
    return new Claim(rule, key, rule.limits().quotaOf(key, visit), permits);
  }

  private String keyBy(
      Formula formula, Formula.Variables values, Rule rule, @Nullable InboundRequest visit) {
    Object result = formula.evaluate(values);
    String value = result instanceof String text ? text : result == null ? "" : textOf(result);
    if (!value.isBlank()) {
      return rule.key().keyFor(value);
    }
    if (visit == null) {
      throw noKey("its key " + formula + " has no value, and there is no address to fall back to");
    }
    return rule.key().keyOfAddress(visit.address());
  }

  /** Text that only tells instances apart would give every call a quota of its own. */
  private String textOf(Object key) {
    String text = key.toString();
    if (text.indexOf('@') > 0 && text.equals(ObjectUtils.identityToString(key))) {
      throw new IllegalStateException(
          "The key %s of @RateLimited %s is a %s, which has no toString(). Use one of its fields"
              .formatted(keyFormula, method, key.getClass().getSimpleName()));
    }
    return text;
  }

  private String keyOf(Rule rule, @Nullable InboundRequest visit) {
    KeySource source = keySource != null ? keySource : rule.key();
    String key = visit != null ? source.keyOf(visit) : source.globalKey();
    if (key == null) {
      throw noKey("its key " + source + " needs one. Give it an expression, or use global");
    }
    return keySource == null || keySource.toString().equals(rule.key().toString())
        ? key
        : keySource.borrowed(key);
  }

  private IllegalStateException noKey(String why) {
    return new IllegalStateException(
        "@RateLimited " + method + " was called outside a request, but " + why);
  }
}
