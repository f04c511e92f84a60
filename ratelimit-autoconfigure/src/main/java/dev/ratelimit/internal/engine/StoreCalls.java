package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.store.StoreFailure;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls to a store, of which one that throws has failed like any other. */
final class StoreCalls {

  private static final ThrottledLog log = new ThrottledLog(StoreCalls.class);

  private StoreCalls() {}

  static CompletableFuture<List<Decision>> acquire(RateLimitStore store, List<Charge> charges) {
    return guarded(() -> store.acquire(charges));
  }

  /** Asks about one charge, unless the store knows the answer without asking. */
  static CompletableFuture<List<Decision>> check(RateLimitStore store, Charge check) {
    Decision known = atOnce(store, check);
    return known != null
        ? CompletableFuture.completedFuture(List.of(known))
        : acquire(store, List.of(check));
  }

  /** Null if the store must be asked. A fault is left for that call to meet. */
  static @Nullable Decision atOnce(RateLimitStore store, Charge charge) {
    try {
      return store.acquireAtOnce(charge);
    } catch (RuntimeException e) {
      return null;
    }
  }

  static CompletableFuture<?> renew(RateLimitStore store, Charge charge, long receipt) {
    return guarded(() -> store.renew(charge, receipt));
  }

  /** Nobody waits for a refund, so a fault that the store has not reported is logged here. */
  static CompletableFuture<?> refund(RateLimitStore store, Charge charge, long receipt) {
    return guarded(() -> store.refund(charge, receipt))
        .whenComplete(
            (done, failure) -> {
              if (failure != null && !(unwrapped(failure) instanceof StoreFailure)) {
                log.warn("A rate limit refund was lost: " + unwrapped(failure));
              }
            });
  }

  static CompletableFuture<?> reset(RateLimitStore store, Charge charge) {
    return guarded(() -> store.reset(charge));
  }

  static Throwable unwrapped(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }

  private static <T> CompletableFuture<T> guarded(Supplier<CompletableFuture<T>> call) {
    try {
      return call.get();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }
}
