package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.BlockFor;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The {@code block-for} part of a claim. {@link BlockFor} says how a block is stored. */
@SuppressWarnings("FutureReturnValueIgnored") // nobody waits for a block to be written
final class Block {

  private final long limit;
  private final Charge start;

  /** The claim's charge on the count of settled requests, where only some requests count. */
  private final @Nullable Charge settled;

  private @Nullable CompletableFuture<List<Decision>> settledCheck;

  Block(BlockFor blocking, Charge own) {
    limit = own.quota().limit();
    start = blocking.start(own.key());
    settled = blocking.settled(own);
  }

  long millis() {
    return start.quota().windowMillis();
  }

  /** All that a block keeps in a store. */
  List<Charge> charges() {
    return settled == null ? List.of(start) : List.of(start, settled);
  }

  /** The question whether the key is blocked, to be put to the store with the claim's charge. */
  Charge check() {
    return start.asCheck();
  }

  /** Asks apart from the claim, since this answer must refuse nobody. Null if there is no need. */
  @Nullable CompletableFuture<?> checkSettled(RateLimitStore store) {
    settledCheck = settled == null ? null : StoreCalls.acquire(store, List.of(settled.asCheck()));
    return settledCheck;
  }

  /** The claim's own decision, in the light of the answer to {@link #check}. */
  Decision over(Decision own, Decision check) {
    return check.allowed() ? own : blocked(own, check.waitMillis(), check.decidedAt());
  }

  /** Starts the block if the decision calls for one, and then runs {@code onStart}. */
  Decision startAfter(Decision own, RateLimitStore store, Runnable onStart) {
    if (own.status() != Decision.Status.REFUSED || mayYetBeRefunded()) {
      return own;
    }
    StoreCalls.acquire(store, List.of(startUnlikeItsCheck()))
        .thenAccept(
            started -> {
              if (started.get(0).allowed()) {
                onStart.run();
              }
            });
    return blocked(own, millis(), own.decidedAt());
  }

  /**
   * A store may repeat a refusal without asking about the charges beside it. If a refused start
   * passed for the check, the claim's own wait, which may be the longer, would go unseen. So the
   * start differs in its longest wait, which a block makes no use of.
   */
  private Charge startUnlikeItsCheck() {
    return new Charge(start.keyspace(), start.key(), new Quota(1, millis(), 1, 1), 1, true);
  }

  /** Requests that are still running start no block by themselves. */
  private boolean mayYetBeRefunded() {
    return settledCheck != null
        && (settledCheck.isCompletedExceptionally() || settledCheck.join().get(0).allowed());
  }

  private Decision blocked(Decision own, long millis, long now) {
    long wait = Math.max(millis, own.allowed() ? 0 : own.waitMillis());
    long reset = Math.max(millis, own.resetMillis());
    return new Decision(Decision.Status.BLOCKED, limit, 0, wait, reset, now, 0);
  }

  /** Notes that the claim's charge will not be refunded. */
  void countSettled(RateLimitStore store) {
    if (settled != null) {
      StoreCalls.acquire(store, List.of(settled));
    }
  }
}
