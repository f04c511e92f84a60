package dev.ratelimit.replay;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** A real store, fitted to a clock that jumps: every call ends before the clock moves on. */
final class ReplayStore implements RateLimitStore {

  private final RateLimitStore store;

  private @Nullable Throwable failure;

  ReplayStore(RateLimitStore store) {
    this.store = store;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    return ended(store.acquire(charges));
  }

  @Override
  public boolean forces() {
    return store.forces();
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return ended(store.refund(charge, receipt));
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    return ended(store.reset(charge));
  }

  @Override
  public Object partitionOf(Charge charge) {
    return store.partitionOf(charge);
  }

  @Override
  public void clear() {
    store.clear();
  }

  private <T> CompletableFuture<T> ended(CompletableFuture<T> call) {
    try {
      call.join();
    } catch (CompletionException e) {
      failure = e;
    }
    return call;
  }

  /** The limiter would go on by its failure policy, and the figures would be wrong. */
  void requireNoFailure() {
    if (failure != null) {
      throw new ReplayException(
          "The store failed, so there is no report: "
              + NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
    }
  }
}
