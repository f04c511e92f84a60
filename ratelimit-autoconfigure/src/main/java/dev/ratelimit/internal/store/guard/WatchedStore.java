package dev.ratelimit.internal.store.guard;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.internal.store.StoreFailure;
import dev.ratelimit.internal.store.StoreHealth;

import dev.ratelimit.Decision;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An application's own store, with the health and latency reports that the built-in ones make. */
public final class WatchedStore implements RateLimitStore {

  private final RateLimitStore store;
  private final StoreHealth health;
  private final LongConsumer latencyNanos;

  /** Watches the given store. */
  public WatchedStore(RateLimitStore store, StoreHealth health, LongConsumer latencyNanos) {
    this.store = store;
    this.health = health;
    this.latencyNanos = latencyNanos;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    return watch(() -> store.acquire(charges));
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return watch(() -> store.refund(charge, receipt));
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    return watch(() -> store.reset(charge));
  }

  @Override
  public void clear() {
    store.clear();
  }

  @Override
  public @Nullable Decision acquireAtOnce(Charge charge) {
    Decision decision = store.acquireAtOnce(charge);
    if (decision != null) {
      health.answered(this);
    }
    return decision;
  }

  @Override
  public Object partitionOf(Charge charge) {
    return store.partitionOf(charge);
  }

  private <T> CompletableFuture<T> watch(Supplier<CompletableFuture<T>> call) {
    long start = System.nanoTime();
    return CompletableFuture.completedFuture(call)
        .thenCompose(Supplier::get)
        .handle(
            (result, failure) -> {
              if (failure != null) {
                health.failed(this, failure);
                throw StoreFailure.outage(failure);
              }
              latencyNanos.accept(System.nanoTime() - start);
              health.answered(this);
              return result;
            });
  }
}
