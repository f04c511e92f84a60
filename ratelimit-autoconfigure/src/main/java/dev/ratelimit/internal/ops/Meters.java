package dev.ratelimit.internal.ops;

import dev.ratelimit.internal.rule.Tally;
import dev.ratelimit.internal.store.memory.MemoryStore;
import java.util.function.BooleanSupplier;

/** What the limiter measures. As it stands it measures nothing. */
public interface Meters {

  Meters NONE = new Meters() {};

  default Tally tallyOf(String rule) {
    return Tally.NONE;
  }

  default void storeCallTook(long nanos) {}

  default void watch(BooleanSupplier storeIsUp, MemoryStore memory) {}
}
