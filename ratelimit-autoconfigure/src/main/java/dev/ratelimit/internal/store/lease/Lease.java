package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The permits that this instance holds for one key: the block being spent and the next.
 *
 * <p>A block lives for a tenth of the window, and at most a second. Its size is the recent demand
 * for half that time, and no more than a quarter of what the shared store has left, so the last
 * permits go one by one. The next block is fetched when half of the last is spent.
 *
 * <p>The shared store is never called under the lock: its replies take that lock too.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Lease {

  private static final long MAX_LIFE_MILLIS = 1000;

  private static final class Block {
    final Decision grant;
    final long size;
    final long askedAt;
    long left;

    Block(Decision grant, long size, long askedAt) {
      this.grant = grant;
      this.size = size;
      this.askedAt = askedAt;
      left = size;
    }
  }

  private final RateLimitStore shared;
  private final RateLimitClock clock;
  private final Charge charge;
  private final long lifeMillis;

  private final Deque<Block> blocks = new ArrayDeque<>(4);
  private long held;
  private long sharedRemaining;
  private boolean fetching;
  private volatile CompletableFuture<?> lastFetch = CompletableFuture.completedFuture(null);
  private boolean ended;

  private long periodStart;
  private long demand;
  private long previousDemand;

  Lease(RateLimitStore shared, RateLimitClock clock, Charge charge) {
    this.shared = shared;
    this.clock = clock;
    this.charge = charge;
    lifeMillis = Math.max(2, Math.min(MAX_LIFE_MILLIS, charge.quota().windowMillis() / 10));
  }

  /** Admits from a block, or returns null. */
  @Nullable Decision spend(long cost, long maxBlock) {
    long now = clock.millis();
    Block spentFrom = null;
    long remaining;
    long toFetch;
    synchronized (this) {
      for (Block block : blocks) {
        if (block.left >= cost && now - block.askedAt < lifeMillis) {
          spentFrom = block;
          break;
        }
      }
      if (spentFrom == null) {
        return null;
      }
      spentFrom.left -= cost;
      held -= cost;
      if (spentFrom.left == 0) {
        blocks.remove(spentFrom);
      }
      remaining = sharedRemaining + held;
      toFetch = noteDemand(cost, now, maxBlock);
    }
    fetch(toFetch, now);
    Decision grant = spentFrom.grant;
    return new Decision(
        Decision.Status.ALLOWED,
        grant.limit(),
        remaining,
        0,
        grant.resetMillis(),
        grant.decidedAt(),
        grant.receipt());
  }

  /** Learns from a request that went to the shared store by itself. */
  void sawDirect(long cost, Decision decision, long maxBlock) {
    long now = clock.millis();
    long toFetch;
    synchronized (this) {
      sharedRemaining = decision.remaining();
      toFetch = noteDemand(cost, now, maxBlock);
    }
    fetch(toFetch, now);
  }

  /** Returns the size of the block that the caller must now fetch, or 0. */
  private long noteDemand(long cost, long now, long maxBlock) {
    if (Math.abs(now - periodStart) >= lifeMillis / 2) {
      previousDemand = now - periodStart < lifeMillis ? demand : 0;
      demand = 0;
      periodStart = now;
    }
    demand += cost;
    long size = Math.min(Math.min(maxBlock, sharedRemaining / 4), Math.max(demand, previousDemand));
    if (fetching || ended || size < 2 * cost || size == 0 || 2 * held > size) {
      return 0;
    }
    fetching = true;
    return size;
  }

  private void fetch(long size, long now) {
    if (size > 0) {
      lastFetch =
          shared
              .acquire(List.of(charge.withCost(size)))
              .handle((decisions, failure) -> failure == null ? decisions.get(0) : null)
              .thenCompose(
                  grant ->
                      keep(grant, size, now)
                          ? CompletableFuture.completedFuture(null)
                          : giveBack(List.of(new Block(grant, size, now))));
    }
  }

  /** False if the permits came too late to be wanted. */
  private synchronized boolean keep(@Nullable Decision grant, long size, long askedAt) {
    fetching = false;
    sharedRemaining = grant == null ? 0 : grant.remaining();
    if (grant == null || !grant.allowed()) {
      return true;
    }
    if (!ended) {
      blocks.add(new Block(grant, size, askedAt));
      held += size;
    }
    return !ended;
  }

  /** Puts refunded permits back into their block, if that is still held. */
  synchronized boolean takeBack(long permits, long receipt) {
    for (Block block : blocks) {
      if (block.grant.receipt() == receipt && block.left + permits <= block.size) {
        block.left += permits;
        held += permits;
        return true;
      }
    }
    return false;
  }

  /** Gives back stale blocks, and ends a lease that nobody uses. */
  boolean endIfIdle() {
    long now = clock.millis();
    List<Block> stale = new ArrayList<>(0);
    boolean idle;
    synchronized (this) {
      while (!blocks.isEmpty() && Math.abs(now - blocks.getFirst().askedAt) >= lifeMillis) {
        held -= blocks.getFirst().left;
        stale.add(blocks.removeFirst());
      }
      ended |= blocks.isEmpty() && !fetching && Math.abs(now - periodStart) > 2 * lifeMillis;
      idle = ended;
    }
    giveBack(stale);
    return idle;
  }

  /** Gives back everything, a block that is still on its way included. */
  CompletableFuture<?> end() {
    return CompletableFuture.allOf(giveBack(abandon()), lastFetch);
  }

  /** Ends the lease, and returns the blocks that it held. */
  synchronized List<Block> abandon() {
    List<Block> unspent = List.copyOf(blocks);
    ended = true;
    blocks.clear();
    held = 0;
    return unspent;
  }

  private CompletableFuture<Void> giveBack(List<Block> unspent) {
    return CompletableFuture.allOf(
        unspent.stream()
            .map(block -> shared.refund(charge.withCost(block.left), block.grant.receipt()))
            .toArray(CompletableFuture<?>[]::new));
  }
}
