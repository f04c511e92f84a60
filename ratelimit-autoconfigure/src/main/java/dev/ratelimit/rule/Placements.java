package dev.ratelimit.rule;

import org.jspecify.annotations.Nullable;

/** Finds the store for a rule. */
public interface Placements {

  /**
   * The place for a rule.
   *
   * @param type the store that the rule asks for, or null for the application's
   * @param lease the most permits to lease at once, or 0; of no effect in memory
   */
  Rule.Placement place(@Nullable StoreType type, long lease);

  /** Whether such a rule's algorithm runs as Lua. */
  boolean isRedis(@Nullable StoreType type);
}
