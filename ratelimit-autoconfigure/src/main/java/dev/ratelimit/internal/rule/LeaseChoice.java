package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.store.lease.LeaseSize;
import org.jspecify.annotations.Nullable;

/**
 * The lease that a rule gets: its own, or the application's where that weakens no promise.
 *
 * @param passedOverFor why the application's lease does not apply, or null
 */
record LeaseChoice(LeaseSize size, @Nullable String passedOverFor) {

  static LeaseChoice of(
      RuleText text,
      RuleDefinition rule,
      Algorithm algorithm,
      boolean isOnBuiltInStore,
      LeaseSize otherwise) {
    if (rule.lease() != null) {
      LeaseSize own = LeaseSize.parse(rule.lease());
      if (own == null) {
        throw text.mistake("lease", rule.lease(), "not a possible value");
      }
      return new LeaseChoice(own, null);
    }
    String obstacle = otherwise.isNone() ? null : obstacle(rule, algorithm, isOnBuiltInStore);
    return new LeaseChoice(obstacle == null ? otherwise : LeaseSize.NONE, obstacle);
  }

  private static @Nullable String obstacle(
      RuleDefinition rule, Algorithm algorithm, boolean isOnBuiltInStore) {
    if (rule.blockFor() != null) {
      return "block-for";
    }
    if (rule.count() != Count.ALL) {
      return "count";
    }
    if (rule.actualCost() != null) {
      return "actual-cost";
    }
    // An instance that crashed would cost the client its permits for the rest of the period.
    if (algorithm instanceof CalendarWindow) {
      return "calendar window";
    }
    if (algorithm != BuiltInAlgorithm.SLIDING_WINDOW
        && algorithm != BuiltInAlgorithm.FIXED_WINDOW) {
      return "algorithm";
    }
    return isOnBuiltInStore ? null : "store";
  }

  /** Adds to the store's name why the default lease does not apply, for the start-up log. */
  Rule.Placement noteOn(Rule.Placement place) {
    return passedOverFor == null || place.local()
        ? place
        : new Rule.Placement(
            place.store(),
            place.name() + ", no lease because of its " + passedOverFor,
            false,
            place.overrides());
  }
}
