package dev.ratelimit.replay;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * A real store, fitted to a clock that jumps. Every call ends before the clock moves on, and a
 * pacing delay is noted here in place of being passed to the limiter, which would sleep.
 */
final class ReplayStore implements RateLimitStore {

  private final RateLimitStore store;
  private final Map<String, Long> delays = new HashMap<>();
  private @Nullable Throwable failure;

  ReplayStore(RateLimitStore store) {
    this.store = store;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    List<Decision> answers = new ArrayList<>(ended(store.acquire(charges)).join());
    for (int i = 0; i < answers.size(); i++) {
      Decision was = answers.get(i);
      if (was.allowed() && was.waitMillis() > 0) {
        delays.put(charges.get(i).keyspace().id(), was.waitMillis());
        answers.set(
            i,
            new Decision(
                was.status(),
                was.limit(),
                was.remaining(),
                0,
                was.resetMillis(),
                was.decidedAt(),
                was.receipt()));
      }
    }
    return CompletableFuture.completedFuture(answers);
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

  /** The delay that a rule gave since this was last asked; 0 if none. */
  long takeDelayMillis(Keyspace rule) {
    Long delay = delays.remove(rule.id());
    return delay == null ? 0 : delay;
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
