package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.store.UsageBytes;
import dev.ratelimit.internal.store.lease.LeaseSize;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a rule's text into a {@link Rule}, or says exactly what is wrong with it. */
public final class RuleFactory {

  /**
   * The settings that all rules share.
   *
   * @param algorithm the algorithm of a rule that names none
   * @param failurePolicy the policy of a rule that names none
   * @param lease the lease of a rule that names none, where it suits
   */
  public record Defaults(String algorithm, FailurePolicy failurePolicy, LeaseSize lease) {}

  private static final String PACED_MAX_WAIT = "5s";

  private final Defaults defaults;
  private final Algorithms algorithms;
  private final KeySources keySources;
  private final Placements placements;
  private final Function<String, OutcomeCounter> counters;
  private final QuotaResolverFactory quotas;

  public RuleFactory(
      Defaults defaults,
      Algorithms algorithms,
      KeySources keySources,
      Placements placements,
      Function<String, OutcomeCounter> counters) {
    this.defaults = defaults;
    this.algorithms = algorithms;
    this.keySources = keySources;
    this.placements = placements;
    this.counters = counters;
    quotas = new QuotaResolverFactory(keySources);
    algorithms.get("ratelimit.algorithm", defaults.algorithm());
  }

  public KeySources keySources() {
    return keySources;
  }

  /** A configured rule. Its usage follows its name, however that is spelt. */
  public Rule create(RuleText text) {
    return create(text, Names.canonical(text.name()), null);
  }

  /**
   * A rule whose usage is kept under {@code id}.
   *
   * @param givenKey describes the key where an expression gives it, and is otherwise null
   */
  public Rule create(RuleText text, String id, @Nullable String givenKey) {
    if (!text.name().matches("[\\w.-]{1,200}") || id.isEmpty()) {
      throw text.mistake("name", text.name(), "not a possible name");
    }
    RuleDefinition rule = text.bind();
    if (!rule.hosts().isEmpty() && !keySources.stack().equals(WebStack.OUTBOUND)) {
      return new RuleFactory(defaults, algorithms, keySources.outbound(), placements, counters)
          .create(text, id, givenKey);
    }
    Algorithms.Named named =
        algorithm(text, rule, Objects.requireNonNullElse(rule.algorithm(), defaults.algorithm()));
    AlgorithmChoice choice = AlgorithmChoice.of(text, rule, named);
    Algorithm algorithm = choice.algorithm();
    long window = choice.windowMillis();
    long maxWait = maxWait(text, rule, algorithm);
    KeySource key = givenKey != null ? keySources.given(givenKey) : key(text, rule);
    boolean countsFinalCharges =
        rule.count().expectsRefunds() || (rule.count() != Count.ALL && rule.blockFor() != null);
    boolean isOnBuiltInStore =
        placements.resolvesTo(rule.store(), StoreType.REDIS)
            || placements.resolvesTo(rule.store(), StoreType.JDBC);
    var lease = LeaseChoice.of(text, rule, algorithm, isOnBuiltInStore, defaults.lease());
    var created =
        new Rule(
            text,
            choice.name(),
            choice.keyspace(id),
            key,
            quotas.create(text, rule, algorithm, key, window, algorithm.paces() ? maxWait : 0),
            cost(text, rule),
            text.formula(
                "actual-cost",
                rule.actualCost(),
                keySources.stack().responseVariables(),
                keySources.beans()),
            algorithm.paces() ? 0 : maxWait,
            ScopeFactory.create(text, rule, keySources),
            rule.count(),
            countsFinalCharges ? choice.keyspace(id + "#settled") : null,
            rule.mode(),
            blockFor(text, rule, id),
            Objects.requireNonNullElse(rule.failurePolicy(), defaults.failurePolicy()),
            lease.noteOn(
                placements.place(
                    rule.store() == null ? Placements.SETTING : text.origin() + "store",
                    rule.store(),
                    lease.size())),
            counters.apply(text.name()));
    RuleConflicts.reject(created, rule);
    return created;
  }

  private static long maxWait(RuleText text, RuleDefinition rule, Algorithm algorithm) {
    String otherwise = algorithm.paces() || !rule.hosts().isEmpty() ? PACED_MAX_WAIT : "0";
    return text.millis("max-wait", Objects.requireNonNullElse(rule.maxWait(), otherwise), 0);
  }

  private KeySource key(RuleText text, RuleDefinition rule) {
    List<String> specs =
        !rule.key().isEmpty()
            ? rule.key()
            : List.of(rule.hosts().isEmpty() ? "ip-address" : "global");
    Set<SingleSource.Kind> ignoresCase;
    if (rule.ignoreCase() != null) {
      ignoresCase = rule.ignoreCase() ? Set.of(SingleSource.Kind.values()) : Set.of();
    } else {
      ignoresCase =
          rule.count() == Count.FAILED_LOGINS ? Set.of(SingleSource.Kind.PARAM) : Set.of();
    }
    return keySources.parse(text.origin() + "key", text.name(), specs, ignoresCase);
  }

  private Algorithms.Named algorithm(RuleText text, RuleDefinition rule, String name) {
    String where = text.origin() + "algorithm";
    Algorithms.Named algorithm = algorithms.get(where, name);
    if (placements.resolvesTo(rule.store(), StoreType.REDIS)
        && algorithm.algorithm().lua() == null) {
      throw new InvalidConfigurationException(
          where,
          algorithm.name(),
          "this bean supplies no Lua, so rule '" + text.name() + "' cannot run on Redis",
          "an Algorithm whose lua() returns its twin, or 'store: memory' on the rule");
    }
    if (placements.resolvesTo(rule.store(), StoreType.JDBC)
        && !UsageBytes.canSave(algorithm.algorithm())) {
      throw new InvalidConfigurationException(
          where,
          algorithm.name(),
          "this bean's state cannot be saved, so rule '" + text.name() + "' cannot run on SQL",
          "an Algorithm whose newUsage() returns a SavableUsage, or 'store: memory' on the rule");
    }
    return algorithm;
  }

  private Cost cost(RuleText text, RuleDefinition rule) {
    return rule.cost() == null
        ? Cost.ONE
        : Cost.parse(
            text.origin() + "cost",
            rule.cost(),
            keySources.stack().requestVariables(),
            keySources.beans());
  }

  private @Nullable BlockFor blockFor(RuleText text, RuleDefinition rule, String id) {
    if (rule.blockFor() == null) {
      return null;
    }
    long millis = text.millis("block-for", rule.blockFor(), 1);
    return new BlockFor(
        AlgorithmChoice.of(algorithm(text, rule, "sliding-window"), millis).keyspace(id + "#block"),
        millis);
  }
}
