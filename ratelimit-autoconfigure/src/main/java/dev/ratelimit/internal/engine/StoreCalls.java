package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.internal.store.StoreFailure;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Calls to a store, of which one that throws has failed like any other. */
final class StoreCalls {

  private static final ThrottledLog log = new ThrottledLog(StoreCalls.class);

  private StoreCalls() {}

  static CompletableFuture<List<Decision>> acquire(RateLimitStore store, List<Charge> charges) {
    return guarded(() -> store.acquire(charges));
  }

  /** Nobody waits for a refund, so a fault that the store has not reported is logged here. */
  @SuppressWarnings("FutureReturnValueIgnored")
  static void refund(RateLimitStore store, Charge charge, long receipt) {
    guarded(() -> store.refund(charge, receipt))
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
