package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Names;
import dev.ratelimit.store.Keyspace;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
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
   */
  public record Defaults(String algorithm, FailurePolicy failurePolicy) {}

  private static final Set<String> HTTP_METHODS =
      Set.of(
          "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT QUERY COPY LOCK MKCOL MOVE PROPFIND PROPPATCH REPORT SEARCH UNLOCK"
              .split(" "));

  private final Defaults defaults;
  private final Algorithms algorithms;
  private final KeySources keySources;
  private final Placements placements;
  private final Function<String, Tally> tallies;
  private final QuotaResolverFactory limits;

  public RuleFactory(
      Defaults defaults,
      Algorithms algorithms,
      KeySources keySources,
      Placements placements,
      Function<String, Tally> tallies) {
    this.defaults = defaults;
    this.algorithms = algorithms;
    this.keySources = keySources;
    this.placements = placements;
    this.tallies = tallies;
    limits = new QuotaResolverFactory(keySources);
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
    Algorithms.Named algorithm =
        algorithm(text, rule, Objects.requireNonNullElse(rule.algorithm(), defaults.algorithm()));
    KeySource key =
        givenKey != null
            ? KeySources.given(givenKey)
            : keySources.parse(text.origin() + "key", text.name(), rule.key());
    QuotaResolver quotas = limits.create(text, rule, algorithm.algorithm(), key);
    long window = quotas.base().windowMillis();
    boolean paces = algorithm.algorithm().paces();
    text.require(
        !paces || rule.count() == Count.ALL,
        "count",
        "a paced request has used its slot by the time that its outcome is known");
    return new Rule(
        text.name(),
        algorithm.name(),
        algorithm.keyspace(id, window),
        key,
        quotas,
        cost(text, rule),
        scope(text, rule),
        rule.count(),
        rule.mode(),
        blocking(text, rule, id, algorithm.keyspace(id + "#settled", window)),
        Objects.requireNonNullElse(rule.failurePolicy(), defaults.failurePolicy()),
        placements.place(
            rule.store() == null ? Placements.SETTING : text.origin() + "store",
            rule.store(),
            lease(text, rule, paces)),
        tallies.apply(text.name()));
  }

  private Algorithms.Named algorithm(RuleText text, RuleDefinition rule, String name) {
    String where = text.origin() + "algorithm";
    Algorithms.Named algorithm = algorithms.get(where, name);
    if (placements.isRedis(rule.store()) && algorithm.algorithm().lua() == null) {
      throw new InvalidConfigurationException(
          where,
          algorithm.name(),
          "this bean supplies no Lua, so rule '" + text.name() + "' cannot run on Redis",
          "an Algorithm whose lua() returns its twin, or 'store: memory' on the rule");
    }
    return algorithm;
  }

  private Cost cost(RuleText text, RuleDefinition rule) {
    return rule.cost() == null
        ? Cost.ONE
        : Cost.parse(text.origin() + "cost", rule.cost(), Formula.REQUEST, keySources.beans());
  }

  private Scope scope(RuleText text, RuleDefinition rule) {
    Set<String> methods = new LinkedHashSet<>();
    for (String method : rule.methods()) {
      methods.add(method.toUpperCase(Locale.ROOT));
    }
    if (methods.equals(Set.of("ALL"))) {
      methods.clear();
    }
    text.require(HTTP_METHODS.containsAll(methods), "methods", "not an HTTP method");
    if (rule.paths().isEmpty()) {
      text.require(methods.isEmpty(), "methods", "has no effect without paths");
      text.require(rule.excludePaths().isEmpty(), "exclude-paths", "has no effect without paths");
    }
    return new Scope(
        patterns(text, "paths", rule.paths()),
        patterns(text, "exclude-paths", rule.excludePaths()),
        methods,
        condition(text, rule.when()));
  }

  private @Nullable Formula condition(RuleText text, @Nullable String when) {
    if (when == null) {
      return null;
    }
    var condition = new Formula(text.origin() + "when", when, Formula.REQUEST, keySources.beans());
    text.require(!condition.isText(), "when", Formula.QUOTED);
    return condition;
  }

  private static List<String> patterns(RuleText text, String property, List<String> patterns) {
    for (String pattern : patterns) {
      if (!pattern.startsWith("/")) {
        throw text.mistake(property, pattern, "does not start with a slash");
      }
      if (pattern.matches("(?s).*[\\s,;|]/.*")) {
        throw text.mistake(property, pattern, "looks like several paths; write them as a list");
      }
      if (pattern.replaceAll("\\{.*}", "").matches("(?s).*(#|\\?.*=).*")) {
        throw text.mistake(property, pattern, "a query or a comment is no part of a path");
      }
    }
    return patterns;
  }

  private @Nullable BlockFor blocking(
      RuleText text, RuleDefinition rule, String id, Keyspace settled) {
    if (rule.blockFor() == null) {
      return null;
    }
    long millis = QuotaResolverFactory.millis(text, "block-for", rule.blockFor(), 1);
    return new BlockFor(
        algorithm(text, rule, "sliding-window").keyspace(id + "#block", millis),
        Quota.of(1, millis),
        rule.count() == Count.ALL ? null : settled);
  }

  private static long lease(RuleText text, RuleDefinition rule, boolean paces) {
    if (rule.lease() == null) {
      return 0;
    }
    text.require(rule.lease() >= 1 && rule.lease() <= Quota.MAX_PERMITS, "lease", "out of range");
    text.require(!paces, "lease", "a pace is kept across instances, so it cannot be leased");
    text.require(rule.blockFor() == null, "lease", "block-for has to ask Redis on every request");
    return rule.lease();
  }
}
