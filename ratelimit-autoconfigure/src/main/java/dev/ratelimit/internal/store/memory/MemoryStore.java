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
  private final KeyTable table;
  private final ExecutorService sweeper;

  /** Holds up to {@code maxKeys} keys, large states counting for more. */
  public MemoryStore(RateLimitClock clock, long maxKeys) {
    this(clock, maxKeys, true);
  }

  private MemoryStore(RateLimitClock clock, long maxKeys, boolean warnsWhenFull) {
    this.clock = clock;
    table = new KeyTable(maxKeys, warnsWhenFull);
    sweeper = Daemons.repeat("sweeper", SWEEP_MICROS, this::sweep);
  }

  /** For the limiter's own notes, where a forgotten key is no cause for a warning. */
  public static MemoryStore quiet(RateLimitClock clock, long maxKeys) {
    return new MemoryStore(clock, maxKeys, false);
  }

  /** The number of keys that fit in a tenth of the maximum heap. */
  public static long defaultMaxKeys() {
    return Runtime.getRuntime().maxMemory() / 10 / Budget.KEY_BYTES;
  }

  /** The number of keys held. */
  public long size() {
    return table.size();
  }

  /** How much of its room is in use; from 1 on, it is full. */
  public double usedShare() {
    return table.usedShare();
  }

  /** How many keys it has forgotten for lack of room, before they had recovered. */
  public long evictions() {
    return table.evictions();
  }

  /** Drops the keys that have fully recovered, as happens by itself every ten seconds. */
  public void sweep() {
    table.dropRecoveredAt(clock.millis());
  }

  @Override
  public Decision acquireAtOnce(Charge charge) {
    RuleKeys keys = table.keysOf(charge);
    while (true) {
      Usage usage = keys.usageOf(charge, charge.mayWrite());
      Decision decision;
      synchronized (usage) {
        if (RuleKeys.isDropped(usage)) {
          continue;
        }
        decision = decide(keys, charge, usage, clock.millis(), true);
      }
      long overdraft = keys.takeOverdraft();
      if (overdraft > 0) {
        table.makeRoom(keys, overdraft, new Usage[] {usage}, decision.decidedAt());
      }
      return decision;
    }
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    if (charges.size() == 1) {
      return CompletableFuture.completedFuture(List.of(acquireAtOnce(charges.get(0))));
    }
    int[] order = lockOrder(charges);
    var rules = new RuleKeys[order.length];
    var usages = new Usage[order.length];
    List<Decision> decisions = null;
    // The first try adds no key, since a request that is then refused must displace nothing.
    for (boolean adds = false; decisions == null; adds = true) {
      for (int i = 0; i < usages.length; i++) {
        Charge charge = charges.get(i);
        rules[i] = table.keysOf(charge);
        usages[i] = rules[i].usageOf(charge, adds && charge.mayWrite());
      }
      decisions = lockAndDecide(charges, rules, usages, order, 0);
    }
    for (RuleKeys keys : rules) {
      long overdraft = keys.takeOverdraft();
      if (overdraft > 0) {
        table.makeRoom(keys, overdraft, usages, decisions.get(0).decidedAt());
      }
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
      List<Charge> charges, RuleKeys[] rules, Usage[] usages, int[] order, int locked) {
    if (locked < order.length) {
      Usage usage = usages[order[locked]];
      synchronized (usage) {
        return RuleKeys.isDropped(usage)
            ? null
            : lockAndDecide(charges, rules, usages, order, locked + 1);
      }
    }
    long now = clock.millis();
    boolean allFit = Accounting.allFit(charges, usages, now);
    for (int i = 0; allFit && i < usages.length; i++) {
      if (RuleKeys.isStandIn(usages[i]) && charges.get(i).mayWrite()) {
        return null;
      }
    }
    var decisions = new Decision[usages.length];
    for (int i = 0; i < usages.length; i++) {
      decisions[i] = decide(rules[i], charges.get(i), usages[i], now, allFit);
    }
    return Arrays.asList(decisions);
  }

  private static Decision decide(
      RuleKeys keys, Charge charge, Usage usage, long now, boolean othersFit) {
    long bytes = usage.extraBytes();
    Decision decision = Accounting.decide(charge, usage, now, othersFit);
    keys.resized(bytes, usage.extraBytes());
    keys.decided(usage, charge, decision);
    return decision;
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return amend(charge, false, usage -> Accounting.refund(charge, usage, clock.millis(), receipt));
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
    return amend(charge, true, usage -> Accounting.renew(charge, usage, clock.millis(), receipt));
  }

  /** Changes a key under its lock, and drops it unless the change says that it stays in use. */
  private CompletableFuture<?> amend(Charge charge, boolean adds, Predicate<Usage> change) {
    RuleKeys keys = table.keysOf(charge);
    Usage usage = keys.usageOf(charge, adds);
    synchronized (usage) {
      if (!RuleKeys.isDropped(usage) && !RuleKeys.isStandIn(usage)) {
        long bytes = usage.extraBytes();
        boolean inUse = change.test(usage);
        keys.resized(bytes, usage.extraBytes());
        if (!inUse) {
          keys.drop(charge.key(), usage);
        }
      }
    }
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    return amend(charge, false, usage -> false);
  }

  @Override
  public void clear() {
    table.dropRecoveredAt(Long.MAX_VALUE);
  }

  @Override
  public void close() {
    sweeper.shutdownNow();
  }
}
