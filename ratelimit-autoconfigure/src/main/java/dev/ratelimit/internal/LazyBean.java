package dev.ratelimit.internal;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A bean that is looked up at its first use. Threads that race each look it up, where Spring's
 * {@code SingletonSupplier} would park an event loop behind another.
 */
public final class LazyBean<T> implements Supplier<T> {
  private final Supplier<T> lookUp;
  private volatile @Nullable T found;

  public LazyBean(Supplier<T> lookUp) {
    this.lookUp = lookUp;
  }

  @Override
  public T get() {
    T value = found;
    if (value == null) {
      value = lookUp.get();
      found = value;
    }
    return value;
  }
}
