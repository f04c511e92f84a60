package dev.ratelimit.internal.rule;

import dev.ratelimit.Limit;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import org.jspecify.annotations.Nullable;

/** The one place where a rule and a caller become a key, a quota and a cost. */
public final class Claims {

  /**
   * What an annotation puts in place of its rule's settings. Null leaves the rule's.
   *
   * @param keySource from {@link KeySources#borrowed}
   * @param keyValue gives a value of the rule's own source
   */
  public record CallTerms(
      @Nullable KeySource keySource, @Nullable Formula keyValue, @Nullable Cost cost) {}

  private final KeySources sources;
  private final Overrides overrides;

  public Claims(KeySources sources, Overrides overrides) {
    this.sources = sources;
    this.overrides = overrides;
  }

  /** The claim on a request. */
  public Claim ofRequest(Rule rule, Caller caller) {
    Key key = keyOf(rule, caller);
    return claim(rule, key, rule.quotas().quotaOf(key, caller), costOf(rule, caller));
  }

  /** The claim on a key as the API and the actuator take it. */
  public Claim ofKey(Rule rule, @Nullable String written, long cost) {
    return ofGiven(rule, keyFor(rule, written), written, null, cost);
  }

  /** The same in the named tier, since without a request the key's tier may be unknown. */
  public Claim ofKeyInTier(Rule rule, @Nullable String written, String tier) {
    Key key = keyFor(rule, written);
    return claim(rule, key, rule.quotas().quotaInTier(key, tier), rule.cost().fixed());
  }

  /** The claim on a call, in a request or not. Null if it has no key, for want of a request. */
  public @Nullable Claim ofCall(
      Rule rule, @Nullable Caller caller, CallTerms terms, Formula.Variables variables) {
    long cost = terms.cost() != null ? terms.cost().of(variables) : costOf(rule, caller);
    String given = terms.keyValue() == null ? null : terms.keyValue().keyText(variables);
    if (given != null) {
      return ofGiven(rule, new Key(rule.key(), rule.key().keyOfValue(given)), given, caller, cost);
    }
    KeySource source = sourceOf(rule, terms.keySource());
    String stored;
    if (caller != null) {
      stored =
          terms.keyValue() != null ? source.keyOfAddress(caller.address()) : source.keyOf(caller);
    } else if (source.isGlobal()) {
      stored = source.keyFor("");
    } else {
      return null;
    }
    var key = new Key(source, stored);
    return claim(rule, key, rule.quotas().quotaOf(key, caller), cost);
  }

  /** The key of a request. */
  public Key keyOf(Rule rule, Caller caller) {
    return new Key(rule.key(), rule.key().keyOf(caller));
  }

  /** The key that is written so. */
  public Key keyFor(Rule rule, @Nullable String written) {
    if (written == null && !rule.key().isGlobal()) {
      throw new IllegalArgumentException(
          "Rule '" + rule.name() + "' needs a key: a value of " + rule.key());
    }
    String text = written == null ? "" : written;
    KeySource source =
        KeySource.hasMark(text, BorrowedSource.MARK) ? sourceNamedIn(rule, text) : rule.key();
    return new Key(source, source.keyFor(text));
  }

  private KeySource sourceNamedIn(Rule rule, String written) {
    int end = written.indexOf('=');
    String specs = end < 0 ? "" : written.substring(BorrowedSource.MARK.length(), end);
    // The text may be a caller's, and must never be run as an expression.
    if (!specs.matches("[\\w:,.-]{1,200}")) {
      return rule.key();
    }
    try {
      return sources.borrowed("", rule.name(), specs);
    } catch (InvalidConfigurationException ordinaryValue) {
      return rule.key();
    }
  }

  private static KeySource sourceOf(Rule rule, @Nullable KeySource borrowed) {
    return borrowed == null || borrowed.readsAs(rule.key()) ? rule.key() : borrowed;
  }

  private Claim ofGiven(
      Rule rule, Key key, @Nullable String written, @Nullable Caller caller, long cost) {
    if (written != null
        && rule.key().is(SingleSource.Kind.IP_ADDRESS)
        && sources.addresses().isExempt(written)) {
      return new Claim(rule, key, null, 0, null, 0);
    }
    return claim(rule, key, rule.quotas().quotaOf(key, caller), cost);
  }

  private static long costOf(Rule rule, @Nullable Caller caller) {
    Cost cost = rule.cost();
    return caller == null || cost.formula() == null
        ? cost.fixed()
        : cost.of(variable -> caller.request());
  }

  private Claim claim(Rule rule, Key key, @Nullable Quota configured, long cost) {
    Overrides.KeyLimit override = overrides.of(rule, key);
    Quota quota = override == null ? configured : rule.quotas().quotaOf(Limit.of(override.limit()));
    var claim =
        new Claim(
            rule,
            key,
            quota == null ? null : new Charge(rule.keyspace(), key.stored(), quota, cost, true),
            rule.maxWaitMillis(),
            rule.actualCost(),
            override != null && override.limit() == 0 ? override.millisLeft() : 0);
    return rule.actualCost() != null ? claim.asEstimate() : claim;
  }
}
