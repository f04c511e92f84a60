package dev.ratelimit.internal.ops;

import dev.ratelimit.internal.rule.Tally;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** What the limiter measures. As it stands it measures nothing. */
public interface Meters {

  Meters NONE = new Meters() {};

  default Tally tallyOf(String rule) {
    return Tally.NONE;
  }

  default void storeCallTook(long nanos) {}

  default void watch(BooleanSupplier storeIsUp, LongSupplier keysInMemory) {}
}
