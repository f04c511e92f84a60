package dev.ratelimit.internal.ops;

import dev.ratelimit.internal.rule.OutcomeCounter;
import dev.ratelimit.internal.store.memory.MemoryStore;
import java.util.function.BooleanSupplier;

/**
 * What the limiter measures. The default methods do nothing, for an application without Micrometer.
 */
public interface Meters {

  Meters NONE = new Meters() {};

  default OutcomeCounter counterOf(String rule) {
    return OutcomeCounter.NONE;
  }

  default void storeCallTook(long nanos) {}

  default void watch(BooleanSupplier storeIsUp, MemoryStore memory) {}
}
