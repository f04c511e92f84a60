package dev.ratelimit.internal.store.memory;

import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.store.Charge;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The keys of all rules, and who pays when they outgrow the {@link Budget}.
 *
 * <p>A newcomer is always let in, so that it is limited too, and its rule then frees as much as it
 * added. The largest rule pays with its own keys, so a flood pushes out itself. A smaller rule
 * takes a key of the largest that can give way, but never one that is locked out. If none can, it
 * borrows beyond the budget, and only then pays with its own.
 */
final class KeyTable {

  private static final Log LOG = LogFactory.getLog(MemoryStore.class);
  private static final long WARNING_MILLIS = 60_000;
  private static final int FEW_RULES = 4;

  private final Map<String, RuleKeys> byKeyspace = new ConcurrentHashMap<>();
  private final Budget budget;

  // Written under this table's lock, which is never taken under a key's.
  private volatile RuleKeys[] rules = {};
  private long nextWarningAt;
  private long evictions;

  KeyTable(long maxKeys, boolean warnsWhenFull) {
    nextWarningAt = warnsWhenFull ? Long.MIN_VALUE : Long.MAX_VALUE;
    budget = new Budget(maxKeys);
  }

  /** Most applications have few rules, and a glance at those is quicker than the map. */
  @SuppressWarnings("ReferenceEquality")
  RuleKeys keysOf(Charge charge) {
    RuleKeys[] known = rules;
    for (int i = 0; i < known.length && i < FEW_RULES; i++) {
      if (known[i].keyspace == charge.keyspace()) {
        return known[i];
      }
    }
    RuleKeys keys = byKeyspace.get(charge.keyspace().id());
    return keys != null ? keys : addRule(charge);
  }

  private synchronized RuleKeys addRule(Charge charge) {
    RuleKeys keys =
        byKeyspace.computeIfAbsent(
            charge.keyspace().id(), id -> new RuleKeys(charge.keyspace(), budget));
    rules = byKeyspace.values().toArray(RuleKeys[]::new);
    return keys;
  }

  long size() {
    return byKeyspace.values().stream().mapToLong(RuleKeys::size).sum();
  }

  double usedShare() {
    return budget.usedShare();
  }

  synchronized long evictions() {
    return evictions;
  }

  void dropRecoveredAt(long now) {
    byKeyspace.values().forEach(keys -> keys.dropRecoveredAt(now));
  }

  /** Frees a rule's overdraft, sparing the keys of the request that caused it. */
  synchronized void makeRoom(RuleKeys needy, long bytes, Usage[] spared, long now) {
    while (bytes > 0 && budget.isExceeded()) {
      long freed = evictFor(needy, spared, now);
      if (freed < 0) {
        warn(needy, now);
        return;
      }
      bytes -= freed;
    }
  }

  /** The bytes freed, or -1 if no key is to go. */
  private long evictFor(RuleKeys needy, Usage[] spared, long now) {
    RuleKeys payer = needy;
    boolean isLargest = true;
    for (RuleKeys other : rules) {
      if (other != needy && other.bytes() > needy.bytes()) {
        isLargest = false;
        payer = other.bytes() > payer.bytes() && other.canGiveWayToOthers() ? other : payer;
      }
    }
    if (payer != needy) {
      payer.age();
      long freed = evict(payer, Math.min(payer.evictableLevel(), Standing.HEAVY), spared, now);
      if (freed >= 0) {
        return freed;
      }
    }
    if (!isLargest && budget.lendsTo(needy.bytes())) {
      return -1;
    }
    return evict(needy, needy.evictableLevel(), spared, now);
  }

  private long evict(RuleKeys keys, int level, Usage[] spared, long now) {
    Map.Entry<String, Usage> victim = keys.nextVictim(level, spared, now);
    if (victim == null) {
      return -1;
    }
    Usage usage = victim.getValue();
    boolean inUse;
    long freed;
    synchronized (usage) {
      inUse = usage.expiresAt > now;
      // A request may have locked it out since the hand saw it.
      freed = inUse && Standing.level(usage) > level ? 0 : keys.drop(victim.getKey(), usage);
    }
    if (inUse && freed > 0) {
      evictions++;
      warn(keys, now);
    }
    return freed;
  }

  private void warn(RuleKeys keys, long now) {
    if (now >= nextWarningAt) {
      nextWarningAt = now + WARNING_MILLIS;
      LOG.warn(
          ("The memory store is full: it holds %d keys, %d of them for '%s'. A key that it forgets"
                  + " has its whole quota again. Unless this is a flood of invented keys, raise"
                  + " ratelimit.memory.max-keys or use a shared store.")
              .formatted(size(), keys.size(), keys.keyspace.id()));
    }
  }
}
