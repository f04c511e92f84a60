package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.internal.store.overrides.OverrideStore;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One validated limit, ready to be charged.
 *
 * @param text the properties as they were written
 * @param maxWaitMillis how long a caller waits for permits; a pace's own bound is in its quota
 * @param actualCost what the request really cost, asked when the response is complete
 * @param finalCharges a second count, of the requests that have ended and stay charged. It tells a
 *     refusal that will last from one that running requests cause, which may yet be given back.
 *     Null where nothing depends on that
 */
public record Rule(
    RuleText text,
    String algorithmName,
    Keyspace keyspace,
    KeySource key,
    QuotaResolver quotas,
    Cost cost,
    @Nullable Formula actualCost,
    long maxWaitMillis,
    Scope scope,
    Count count,
    @Nullable Keyspace finalCharges,
    Mode mode,
    @Nullable BlockFor blockFor,
    FailurePolicy failurePolicy,
    Placement placement,
    OutcomeCounter outcomes) {

  /**
   * Where a rule keeps its usage.
   *
   * @param store the store
   * @param name the store's name, for people to read
   * @param local whether that is this instance's memory
   * @param overrides where the rule's overrides are kept
   */
  public record Placement(
      RateLimitStore store, String name, boolean local, OverrideStore overrides) {}

  public String name() {
    return text.name();
  }

  public RateLimitStore store() {
    return placement.store();
  }

  public Algorithm algorithm() {
    return keyspace.algorithm();
  }

  public long windowMillis() {
    return quotas.base().windowMillis();
  }

  public boolean isShadow() {
    return mode == Mode.SHADOW;
  }

  /**
   * Whether the rule is done with a request once it is charged: no pace, block, refund or settling
   * follows.
   */
  public boolean onlyCounts() {
    return count == Count.ALL
        && blockFor == null
        && actualCost == null
        && !isShadow()
        && !algorithm().paces()
        && !algorithm().holdsInFlight();
  }

  /** Whether a cost above the estimate can be charged afterwards. */
  public boolean takesDebt() {
    return algorithm().takesDebt() && store().forces();
  }

  /** Whether the rule must wait until the request is authenticated. */
  public boolean needsUser() {
    return settingThatNeedsUser() != null;
  }

  /** The first setting that makes it wait, if any does. */
  public @Nullable String settingThatNeedsUser() {
    if (key.needsUser()) {
      return "key";
    }
    if (quotas.needsUser()) {
      return "tier-by";
    }
    if (cost.formula() != null && cost.formula().needsUser()) {
      return "cost";
    }
    return scope.when() != null && scope.when().needsUser() ? "when" : null;
  }

  /** The names of the values of one kind that the key and the tier are read from. */
  public List<String> reads(SingleSource.Kind kind) {
    return Stream.concat(key.parts().stream(), Stream.ofNullable(quotas.tierSource()))
        .filter(source -> source.is(kind))
        .map(SingleSource::name)
        .toList();
  }
}
