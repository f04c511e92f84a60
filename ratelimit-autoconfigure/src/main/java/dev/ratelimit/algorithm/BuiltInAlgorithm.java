package dev.ratelimit.algorithm;

import dev.ratelimit.internal.LuaFiles;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/** The algorithms that ship with the limiter. */
public enum BuiltInAlgorithm implements Algorithm {

  /** Never more than the limit in any span of one window, in about 32 entries a key. */
  SLIDING_WINDOW(SlidingLog.Bounded::new, "local slices, long_log = 32, 0", "debt", "sliding-log"),

  /** The same promise, exact up to 16,000 entries a key; state grows with the limit. */
  SLIDING_WINDOW_LOG(
      SlidingLog::new, "local slices, long_log = 16000, 16000", "debt", "sliding-log", "paged-log"),

  /** An estimate from two epoch-aligned counters. */
  SLIDING_WINDOW_COUNTER(SlidingCounter::new, "", "debt", "sliding-counter"),

  /** One counter per epoch-aligned window. */
  FIXED_WINDOW(FixedWindow::new, "", "debt", "fixed-window"),

  /** A burst, then a smooth refill. */
  TOKEN_BUCKET(Bucket::new, "local paces = false", "bucket"),

  /** Holds requests and releases them evenly. */
  LEAKY_BUCKET(Bucket.Leaky::new, "local paces = true", "bucket"),

  /** At most the limit in flight. A permit lapses one window after it was taken or renewed. */
  CONCURRENCY(InFlight::new, "", "in-flight");

  @SuppressWarnings("ImmutableEnumChecker") // a constructor reference
  private final Supplier<Usage> usage;

  @SuppressWarnings("ImmutableEnumChecker") // read once, and only if Redis asks
  private final Supplier<String> lua;

  BuiltInAlgorithm(Supplier<Usage> usage, String luaVariant, String... luaFiles) {
    this.usage = usage;
    lua = SingletonSupplier.of(() -> luaVariant + "\n" + LuaFiles.read(Algorithm.class, luaFiles));
  }

  @Override
  public Usage newUsage() {
    return usage.get();
  }

  @Override
  public String lua() {
    return lua.get();
  }

  @Override
  public boolean hasBurst() {
    return this == TOKEN_BUCKET || this == LEAKY_BUCKET;
  }

  @Override
  public boolean paces() {
    return this == LEAKY_BUCKET;
  }

  @Override
  public boolean takesDebt() {
    return true;
  }

  @Override
  public boolean holdsInFlight() {
    return this == CONCURRENCY;
  }
}
