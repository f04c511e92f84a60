package dev.ratelimit.internal.aop;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Cost;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rule as one annotation applies it.
 *
 * @param method the annotated method, for people to read
 * @param ownRule the rule, if the annotation defines it
 * @param terms the annotation's key and cost
 * @param sharedKey for a listener or job, the one quota of calls that have no key
 * @param maxWaitMillis in place of the rule's, unless it is {@link #RULES_WAIT}
 * @param parameters the positions of the arguments, by the names that expressions use
 */
record AppliedRule(
    String method,
    String ruleName,
    @Nullable Rule ownRule,
    Claims.CallTerms terms,
    @Nullable KeySource sharedKey,
    long maxWaitMillis,
    @Nullable Formula actualCost,
    @Nullable Fallback fallback,
    Map<String, Integer> parameters) {

  static final long RULES_WAIT = -1;

  /** The wait of a listener, which asks again whenever it is refused. */
  static final long ENDLESS_WAIT = Quota.MAX_WINDOW_MILLIS + 1;

  boolean isOf(String rule) {
    return ruleName.equals(rule) || Names.canonical(ruleName).equals(Names.canonical(rule));
  }

  Rule ruleIn(RuleSet rules) {
    Rule rule = ownRule != null ? ownRule : rules.find(ruleName);
    if (rule == null) {
      throw mistake(
          "",
          ruleName,
          "there is no such rule",
          "the name of a rule under ratelimit.rules: " + rules.names());
    }
    return rule;
  }

  /** Rejects rules under which this annotation would not work. */
  void check(RuleSet rules, MethodRole role, ReturnType returns) {
    Rule rule = ruleIn(rules);
    if (rule.count() == Count.FAILED_LOGINS && role != MethodRole.HANDLER) {
      throw mistake(
          "",
          ruleName,
          "the rule counts failed-logins, but only a request is seen to authenticate, so here correct logins would count",
          "the annotation on the request's handler, or a rule with count: failures for a method that throws at a wrong password");
    }
    if (terms.keyValue() != null && rule.key().isGlobal()) {
      throw mistake(
          ", key",
          terms.keyValue(),
          "the global rule '" + ruleName + "' would ignore it",
          "no key, or a rule with another key source");
    }
    if (role == MethodRole.MESSAGE_HANDLER
        && terms.keyValue() == null
        && !keySource(rule).isGlobal()) {
      throw mistake(
          ", key",
          keySource(rule),
          "a message has no request to read it from",
          "an expression over the arguments, such as #principal.name, or global");
    }
    if (actualCost != null) {
      checkActualCost(rule);
    }
    if (returns.hidesItsEnd() && (actualCost != null || rule.algorithm().holdsInFlight())) {
      throw mistake(
          "",
          null,
          "the end of a " + returns.declared().toClass().getSimpleName() + " cannot be seen",
          "a method that returns a plain Mono, Flux or Flow");
    }
  }

  private void checkActualCost(Rule rule) {
    if (rule.algorithm().holdsInFlight()) {
      throw mistake(
          ", actualCost",
          actualCost,
          "rule '" + ruleName + "' limits calls in flight, and those are always given back",
          "a second @RateLimited for that rule, without actualCost");
    }
    if (!rule.takesDebt()) {
      throw mistake(
          ", actualCost",
          actualCost,
          "rule '%s' cannot take debt, with the algorithm %s on the store %s"
              .formatted(ruleName, rule.algorithmName(), rule.placement().name()),
          "a rule with a built-in algorithm and store");
    }
    if (Objects.requireNonNullElse(terms.cost(), rule.cost()).fixed() == 0) {
      throw mistake(
          ", cost",
          0,
          "an estimate of 0 is admitted whatever the key owes",
          "beside actualCost, a cost of 1 or more");
    }
  }

  private InvalidConfigurationException mistake(
      String attribute, @Nullable Object value, String problem, String accepted) {
    return new InvalidConfigurationException(
        "@RateLimited on " + method + attribute, value, problem, accepted);
  }

  /** Whether the rule counts all callers together, or guards another service. */
  boolean ignoresWhoCalls(Rule rule) {
    return rule.scope().isOutbound() || keySource(rule).isGlobal();
  }

  private KeySource keySource(Rule rule) {
    return Objects.requireNonNullElse(terms.keySource(), rule.key());
  }

  /** Those that are asked before the call. */
  List<Formula> expressions() {
    Cost cost = terms.cost();
    return Stream.concat(
            Stream.ofNullable(terms.keyValue()),
            Stream.ofNullable(cost == null ? null : cost.formula()))
        .toList();
  }

  /** What a call must pay. */
  Claim claim(
      Claims claims, Rule rule, @Nullable InboundRequest request, @Nullable Object[] arguments) {
    Formula.Variables variables = name -> variable(name, request, arguments);
    Claim claim = claims.ofCall(rule, request, terms, variables);
    if (claim == null && sharedKey != null) {
      claim =
          claims.ofCall(rule, null, new Claims.CallTerms(sharedKey, null, terms.cost()), variables);
    }
    if (claim == null) {
      throw new IllegalStateException(
          "@RateLimited " + method + " was called outside a request, but " + whyNoKey(rule));
    }
    claim = actualCost != null ? claim.asEstimate() : claim;
    // A request that calls a listener's method has a client, who cannot wait for ever.
    return maxWaitMillis == RULES_WAIT || (maxWaitMillis == ENDLESS_WAIT && request != null)
        ? claim
        : claim.waitingUpTo(maxWaitMillis);
  }

  /** An argument, or else {@code #request}. */
  @Nullable Object variable(
      String name, @Nullable InboundRequest request, @Nullable Object[] arguments) {
    Integer position = parameters.get(name);
    return position != null ? arguments[position] : request != null ? request.request() : null;
  }

  private String whyNoKey(Rule rule) {
    return terms.keyValue() != null
        ? "its key " + terms.keyValue() + " has no value, and there is no address to fall back to"
        : "its key " + keySource(rule) + " needs one. Give it an expression, or use global";
  }
}
