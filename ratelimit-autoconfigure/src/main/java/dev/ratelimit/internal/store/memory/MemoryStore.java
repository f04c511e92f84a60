package dev.ratelimit.internal.store.memory;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.internal.store.Accounting;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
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
    boolean allFit = Accounting.allFit(charges, usages, now);
    if (allFit && !writable) {
      return null;
    }
    var decisions = new Decision[usages.length];
    for (int i = 0; i < usages.length; i++) {
      decisions[i] = decide(charges.get(i), usages[i], now, allFit);
    }
    return Arrays.asList(decisions);
  }

  private Decision decide(Charge charge, Usage usage, long now, boolean othersFit) {
    long bytes = usage.extraBytes();
    Decision decision = Accounting.decide(charge, usage, now, othersFit);
    keys.resized(bytes, usage.extraBytes());
    keys.seen(usage, !decision.allowed(), decision.remaining(), charge.quota().burst());
    return decision;
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return amend(charge, usage -> Accounting.refund(charge, usage, clock.millis(), receipt));
  }

  @Override
  public boolean forces() {
    return true;
  }

  @Override
  public boolean renews() {
    return true;
  }

  @Override
  public CompletableFuture<?> renew(Charge charge, long receipt) {
    return amend(charge, usage -> Accounting.renew(charge, usage, clock.millis(), receipt));
  }

  /** Changes a key under its lock, and drops it unless the change says that it stays in use. */
  private CompletableFuture<?> amend(Charge charge, Predicate<Usage> change) {
    Usage usage = keys.usageFor(charge.asCheck());
    synchronized (usage) {
      if (!KeyTable.isDropped(usage)) {
        long bytes = usage.extraBytes();
        boolean inUse = change.test(usage);
        keys.resized(bytes, usage.extraBytes());
        if (!inUse) {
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
