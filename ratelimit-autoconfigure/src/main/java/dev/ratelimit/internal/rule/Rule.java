package dev.ratelimit.internal.rule;

import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One validated limit, ready to be charged. */
public record Rule(
    String name,
    String algorithmName,
    Keyspace keyspace,
    KeySource key,
    QuotaResolver limits,
    Cost cost,
    Scope scope,
    Count count,
    Mode mode,
    @Nullable BlockFor blocking,
    FailurePolicy failurePolicy,
    Placement placement,
    Tally tally) {

  /**
   * Where a rule keeps its usage.
   *
   * @param store the store
   * @param name the store's name, for people to read
   * @param local whether that is this instance's memory
   */
  public record Placement(RateLimitStore store, String name, boolean local) {}

  public RateLimitStore store() {
    return placement.store();
  }

  public long windowMillis() {
    return limits.base().windowMillis();
  }

  public boolean isShadow() {
    return mode == Mode.SHADOW;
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
    if (limits.needsUser()) {
      return "tier-by";
    }
    if (cost.formula() != null && cost.formula().needsUser()) {
      return "cost";
    }
    return scope.when() != null && scope.when().needsUser() ? "when" : null;
  }

  /** The path variables that the key and the tier are read from. */
  public List<String> pathVariables() {
    return Stream.concat(key.pathVariables().stream(), limits.pathVariables().stream()).toList();
  }

  /** The key for a value given to the API or the actuator. */
  public String keyFor(@Nullable String value) {
    String given = value != null ? key.keyFor(value) : key.globalKey();
    if (given == null) {
      throw new IllegalArgumentException("Rule '" + name + "' needs a key: a value of " + key);
    }
    return given;
  }

  /** The cost of a request, or outside one the rule's fixed cost. */
  public long costOf(@Nullable Caller caller) {
    return caller == null || cost.formula() == null
        ? cost.fixed()
        : cost.of(variable -> caller.request());
  }
}
