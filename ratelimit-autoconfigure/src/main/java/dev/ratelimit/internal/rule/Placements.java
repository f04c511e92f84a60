package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.store.lease.LeaseSize;
import org.jspecify.annotations.Nullable;

/** Finds the store for a rule. */
public interface Placements {

  /** The property that chooses the store of a rule that names none. */
  String SETTING = "ratelimit.store";

  /**
   * The place for a rule.
   *
   * @param where the property that chose the store, for an error
   * @param type the store that the rule asks for, or null for the application's
   * @param lease of no effect in memory
   */
  Rule.Placement place(String where, @Nullable StoreType type, LeaseSize lease);

  /** Whether a rule that asks for this type gets that built-in store. */
  boolean resolvesTo(@Nullable StoreType type, StoreType store);
}
