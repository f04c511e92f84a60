package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Quota;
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
 * <p>A block's size is what the key lately used in the time that a block lives, as far as the
 * {@link LeaseTerms} allow. The next is fetched when the last is nearly spent or nearly stale, and
 * no request waits for it.
 *
 * <p>The shared store is never called under the lock: its replies take that lock too.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Lease {

  private static final class Block {
    final Decision grant;
    final long size;
    final long askedAt;
    final long staleAt;
    long left;

    Block(Decision grant, long size, long askedAt, long staleAt) {
      this.grant = grant;
      this.size = size;
      this.askedAt = askedAt;
      this.staleAt = staleAt;
      left = size;
    }

    /** A clock that has stepped back says nothing of a block's age. */
    boolean isUsableAt(long time) {
      return time >= askedAt && time < staleAt;
    }
  }

  private final RateLimitStore shared;
  private final LeaseTerms terms;
  private final RateLimitClock clock;
  private final long lifeMillis;

  private final Deque<Block> blocks = new ArrayDeque<>(2);
  private long sharedRemaining;
  private boolean fetching;
  private volatile CompletableFuture<?> lastFetch = CompletableFuture.completedFuture(null);
  private boolean ended;

  /** Demand is counted in periods as long as a block's {@link LeaseTerms#lifeMillis life}. */
  private long periodStart;

  private long demand;
  private long previousDemand;
  private long busyAt;

  /** For a key that has just been found busy. */
  Lease(RateLimitStore shared, RateLimitClock clock, LeaseTerms terms) {
    this.shared = shared;
    this.clock = clock;
    this.terms = terms;
    lifeMillis = LeaseTerms.lifeMillis(terms.charge());
    periodStart = clock.millis();
    busyAt = periodStart;
    demand = (BusyKeys.REQUESTS_IN_A_LIFE - 1) * terms.charge().cost();
  }

  /** Admits from a block, or returns null. */
  @Nullable Decision spend(long cost) {
    long now = clock.millis();
    Block block;
    long remaining;
    Charge toFetch;
    synchronized (this) {
      block = blockWith(cost, now);
      if (block == null) {
        return null;
      }
      block.left -= cost;
      remaining = sharedRemaining + heldAt(now);
      toFetch = noteDemand(cost, now);
    }
    fetch(toFetch, now);
    Decision grant = block.grant;
    long age = now - block.askedAt;
    Quota quota = terms.charge().quota();
    return new Decision(
        Decision.Status.ALLOWED,
        quota.limit(),
        Math.min(remaining, quota.burst() - cost),
        0,
        Math.max(0, grant.resetMillis() - age),
        grant.decidedAt() + age,
        grant.receipt());
  }

  /** A spent block stays until the next request, so that a refund still finds it. */
  private @Nullable Block blockWith(long permits, long now) {
    while (!blocks.isEmpty() && blocks.getFirst().left == 0) {
      blocks.removeFirst();
    }
    for (Block block : blocks) {
      if (block.left >= permits && block.isUsableAt(now)) {
        return block;
      }
    }
    return null;
  }

  private long heldAt(long time) {
    long held = 0;
    for (Block block : blocks) {
      held += block.isUsableAt(time) ? block.left : 0;
    }
    return held;
  }

  /** Learns from a request that went to the shared store by itself. */
  void sawDirect(long cost, Decision decision) {
    long now = clock.millis();
    Charge toFetch;
    synchronized (this) {
      sharedRemaining = decision.remaining();
      toFetch = noteDemand(cost, now);
    }
    fetch(toFetch, now);
  }

  /** Returns the block that the caller must now fetch, if any. */
  private @Nullable Charge noteDemand(long cost, long now) {
    long elapsed = Math.abs(now - periodStart);
    if (elapsed >= lifeMillis) {
      previousDemand = elapsed < 2 * lifeMillis ? demand * lifeMillis / elapsed : 0;
      demand = 0;
      periodStart = now;
    }
    demand = Math.min(demand + cost, Quota.MAX_CALENDAR_PERMITS);
    long wanted = Math.max(demand, previousDemand);
    long size = Math.min(wanted, terms.largestBlock(sharedRemaining));
    boolean isBusy = wanted >= (BusyKeys.REQUESTS_IN_A_LIFE - 1) * cost;
    busyAt = isBusy ? now : busyAt;
    if (fetching || ended || !isBusy || size < 2 * cost) {
      return null;
    }
    // Near a period's end, another block would last no longer than the one at hand.
    boolean isNew = !blocks.isEmpty() && now - blocks.getLast().askedAt < lifeMillis / 2;
    fetching = heldAt(isNew ? now : now + lifeMillis / 4) <= Math.min(wanted / 4, size / 2);
    return fetching ? terms.block(size, terms.blockLifeMillis(sharedRemaining)) : null;
  }

  private void fetch(@Nullable Charge asked, long now) {
    if (asked != null) {
      lastFetch =
          shared
              .acquire(List.of(asked))
              .handle((decisions, failure) -> failure == null ? decisions.get(0) : null)
              .thenCompose(grant -> giveBack(receive(asked, grant, now)));
    }
  }

  /** Returns the block if it came too late to be wanted. */
  private synchronized List<Block> receive(Charge asked, @Nullable Decision grant, long askedAt) {
    fetching = false;
    sharedRemaining = grant == null ? 0 : grant.remaining() + terms.reserve();
    if (grant == null || !grant.allowed()) {
      return List.of();
    }
    var block = new Block(grant, asked.cost(), askedAt, askedAt + terms.usableMillis(asked, grant));
    if (ended) {
      return List.of(block);
    }
    blocks.add(block);
    return List.of();
  }

  /** Puts refunded permits back into their block, if that is still held. */
  synchronized boolean takeBack(long permits, long receipt) {
    for (Block block : blocks) {
      if (block.grant.receipt() == receipt && block.left + permits <= block.size) {
        block.left += permits;
        return true;
      }
    }
    return false;
  }

  /** Gives back stale blocks, and ends a lease whose key is no longer busy. */
  boolean endIfIdle(long now) {
    List<Block> stale = List.of();
    boolean idle;
    synchronized (this) {
      // A block may have been asked for since the sweep read the time.
      while (!blocks.isEmpty()
          && (now >= blocks.getFirst().staleAt || now < blocks.getFirst().askedAt - lifeMillis)) {
        stale = new ArrayList<>(stale);
        stale.add(blocks.removeFirst());
      }
      ended |= blocks.isEmpty() && !fetching && Math.abs(now - busyAt) >= 2 * lifeMillis;
      idle = ended;
    }
    if (!stale.isEmpty()) {
      giveBack(stale);
    }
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
    return unspent;
  }

  private CompletableFuture<Void> giveBack(List<Block> unspent) {
    return CompletableFuture.allOf(
        unspent.stream()
            .filter(block -> block.left > 0)
            .map(block -> shared.refund(terms.charge().withCost(block.left), block.grant.receipt()))
            .toArray(CompletableFuture<?>[]::new));
  }
}
