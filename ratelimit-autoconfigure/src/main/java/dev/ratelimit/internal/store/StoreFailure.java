package dev.ratelimit.internal.store;

import org.jspecify.annotations.Nullable;

/** A shared store could not decide. The cause is already logged. */
public final class StoreFailure extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final boolean overload;

  private StoreFailure(@Nullable Throwable cause, String message, boolean overload) {
    super(message, cause, false, false);
    this.overload = overload;
  }

  /** The store is down: each rule's failure policy applies. */
  public static StoreFailure outage(Throwable cause) {
    return new StoreFailure(cause, "The store is down", false);
  }

  /**
   * The store works but cannot keep up. A flood must not switch limiting off, so none fails open.
   */
  public static StoreFailure overload() {
    return new StoreFailure(null, "The store cannot keep up", true);
  }

  /** Whether this is an {@link #overload} and not an {@link #outage}. */
  public boolean isOverload() {
    return overload;
  }
}
