package dev.ratelimit.internal.store.overrides;

import java.util.concurrent.CompletableFuture;

/** The overrides of the rules in one store. Every read is answered from memory. */
public interface OverrideStore extends AutoCloseable {

  OverrideTable table();

  /** The time by which entries end. */
  long now();

  /** Whether other instances see a change. */
  boolean isShared();

  /**
   * Never blocks. The future completes once the change is stored and in force here. It fails with
   * an {@link IllegalArgumentException} if the table is full.
   */
  CompletableFuture<?> change(OverrideChange change);

  /** Removes every entry. Blocks. */
  void clear();

  @Override
  default void close() {}
}
