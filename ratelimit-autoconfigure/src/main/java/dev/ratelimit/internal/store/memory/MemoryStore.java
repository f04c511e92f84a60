package dev.ratelimit.internal.store.memory;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps usage in this instance's memory. Each key's {@link Usage} is its own lock. The clock is
 * read under the locks, so that a decision can never predate the sweep of its key.
 */
public final class MemoryStore implements RateLimitStore, AutoCloseable {

  private static final long SWEEP_MICROS = TimeUnit.SECONDS.toMicros(10);
  private static final Comparator<Charge> LOCK_ORDER =
      Comparator.comparing((Charge charge) -> charge.keyspace().id()).thenComparing(Charge::key);

  private final RateLimitClock clock;
  private final KeyTable keys;
  private final ExecutorService sweeper;

  /** Holds up to {@code maxKeys} keys, large states counting for more. */
  public MemoryStore(RateLimitClock clock, long maxKeys) {
    this.clock = clock;
    keys = new KeyTable(clock, maxKeys);
    sweeper = Daemons.repeat("sweeper", SWEEP_MICROS, keys::sweep);
  }

  /** The number of keys that fit in a tenth of the maximum heap. */
  public static long defaultMaxKeys() {
    return Runtime.getRuntime().maxMemory() / 10 / KeyTable.KEY_BYTES;
  }

  /** The number of keys held. */
  public long size() {
    return keys.size();
  }

  /** Drops the keys that have fully recovered, as happens by itself every ten seconds. */
  public void sweep() {
    keys.sweep();
  }

  @Override
  public Decision acquireAtOnce(Charge charge) {
    while (true) {
      Usage usage = keys.usageFor(charge);
      synchronized (usage) {
        if (!KeyTable.isDropped(usage)) {
          return decide(charge, usage, clock.millis(), true);
        }
      }
    }
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    if (charges.size() == 1) {
      return CompletableFuture.completedFuture(List.of(acquireAtOnce(charges.get(0))));
    }
    int[] order = lockOrder(charges);
    var usages = new Usage[order.length];
    boolean writable = keys.findAll(charges, usages);
    List<Decision> decisions = lockAndDecide(charges, usages, writable, order, 0);
    while (decisions == null) {
      keys.addAll(charges, usages);
      decisions = lockAndDecide(charges, usages, true, order, 0);
    }
    return CompletableFuture.completedFuture(decisions);
  }

  private static int[] lockOrder(List<Charge> charges) {
    int[] order = new int[charges.size()];
    for (int next = 0; next < order.length; next++) {
      int at = next;
      for (;
          at > 0 && LOCK_ORDER.compare(charges.get(order[at - 1]), charges.get(next)) > 0;
          at--) {
        order[at] = order[at - 1];
      }
      order[at] = next;
    }
    return order;
  }

  /** Null if a key was dropped before its lock was had, or if all fit and one must be added. */
  private @Nullable List<Decision> lockAndDecide(
      List<Charge> charges, Usage[] usages, boolean writable, int[] order, int locked) {
    if (locked < order.length) {
      Usage usage = usages[order[locked]];
      synchronized (usage) {
        return KeyTable.isDropped(usage)
            ? null
            : lockAndDecide(charges, usages, writable, order, locked + 1);
      }
    }
    long now = clock.millis();
    boolean allFit = true;
    for (int i = 0; i < usages.length && allFit; i++) {
      Charge charge = charges.get(i);
      allFit = waitFor(charge, usages[i], usages[i].available(charge.quota(), now), now) == 0;
    }
    if (allFit && !writable) {
      return null;
    }
    var decisions = new Decision[usages.length];
    for (int i = 0; i < usages.length; i++) {
      decisions[i] = decide(charges.get(i), usages[i], now, allFit);
    }
    return Arrays.asList(decisions);
  }

  private static long waitFor(Charge charge, Usage usage, long available, long now) {
    if (charge.neverFits()) {
      return charge.quota().windowMillis();
    }
    return charge.cost() <= available ? 0 : usage.millisUntil(charge.quota(), now, charge.cost());
  }

  private Decision decide(Charge charge, Usage usage, long now, boolean othersFit) {
    Quota quota = charge.quota();
    long remaining = usage.available(quota, now);
    long wait = waitFor(charge, usage, remaining, now);
    boolean fits = wait == 0;
    boolean takes = fits && othersFit && charge.mayWrite();
    if (fits && charge.cost() > 0) {
      wait = Math.max(0, usage.delay(quota, now));
    }
    long receipt = 0;
    if (takes) {
      long bytes = usage.extraBytes();
      receipt = usage.take(quota, now, charge.cost());
      remaining = Math.max(0, remaining - charge.cost());
      keys.resized(bytes, usage.extraBytes());
    }
    long reset = usage.millisUntil(quota, now, quota.burst());
    if (takes) {
      usage.expiresAt = now + reset;
    }
    keys.seen(usage, !fits, remaining, quota.burst());
    Decision.Status status = fits ? Decision.Status.ALLOWED : charge.refusal();
    return new Decision(status, quota.limit(), remaining, wait, reset, now, receipt);
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    Usage usage = keys.usageFor(charge.asCheck());
    synchronized (usage) {
      if (!KeyTable.isDropped(usage)) {
        long now = clock.millis();
        long bytes = usage.extraBytes();
        usage.giveBack(charge.quota(), now, charge.cost(), receipt);
        keys.resized(bytes, usage.extraBytes());
        long reset = usage.millisUntil(charge.quota(), now, charge.quota().burst());
        usage.expiresAt = now + reset;
        if (reset == 0) {
          keys.drop(charge, usage);
        }
      }
    }
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    keys.drop(charge, keys.usageFor(charge.asCheck()));
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void clear() {
    keys.clear();
  }

  @Override
  public void close() {
    sweeper.shutdownNow();
  }
}
