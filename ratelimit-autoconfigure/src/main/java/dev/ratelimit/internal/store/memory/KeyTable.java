package dev.ratelimit.internal.store.memory;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.store.Charge;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The memory store's keys, within a budget.
 *
 * <p>Forgetting a key restores its quota, so the choice of victim is part of limiting, and a
 * cache's would be wrong. At the cap a hand moves round the keys and, of every few, drops the one
 * that matters least: recovered keys first, then by how much they have used, refused keys last, and
 * among equals the one longest unseen. It passes over the keys seen lately, while the last eighth
 * of the table arrived, so that a flood can neither free a client that keeps calling nor reset the
 * global key that counts it. A newcomer is always let in, so that it is limited too.
 */
final class KeyTable {

  /** The map entry, a key of up to 64 characters and a small state. */
  static final long KEY_BYTES = 200;

  private static final int SAMPLE = 8;
  private static final int MAX_STEPS = 256;
  private static final long DROPPED = Long.MIN_VALUE;

  // Usage.standing is a level of use, above the count of arrivals when the key was last seen.
  private static final int LEVEL_SHIFT = 29;
  private static final int ARRIVAL_MASK = (1 << LEVEL_SHIFT) - 1;
  private static final long SEEN_LATELY = 4L << LEVEL_SHIFT;

  private final Map<String, Map<String, Usage>> keyspaces = new ConcurrentHashMap<>();
  private final AtomicLong bytes = new AtomicLong();
  private final RateLimitClock clock;
  private final long maxBytes;
  private final long latelyArrivals;

  private final ReentrantLock handLock = new ReentrantLock();
  private Iterator<Map<String, Usage>> handKeyspaces = Collections.emptyIterator();
  private Map<String, Usage> handKeyspace = Map.of();
  private Iterator<Map.Entry<String, Usage>> hand = Collections.emptyIterator();

  /** Updated without a lock: a lost count only blurs an age. */
  private int arrivals;

  private volatile boolean grown;

  KeyTable(RateLimitClock clock, long maxKeys) {
    this.clock = clock;
    maxBytes = Math.min(maxKeys, Long.MAX_VALUE / 2 / KEY_BYTES) * KEY_BYTES;
    latelyArrivals = maxKeys / 8;
  }

  static boolean isDropped(Usage usage) {
    return usage.expiresAt == DROPPED;
  }

  long size() {
    return keyspaces.values().stream().mapToLong(Map::size).sum();
  }

  /** The key's usage, added if the charge may write to it. The caller must hold no key's lock. */
  Usage usageFor(Charge charge) {
    Usage usage = find(charge);
    if (usage == null || grown) {
      makeRoom(usage == null && charge.mayWrite() ? 1 : 0);
    }
    return usage != null ? usage : add(charge);
  }

  /**
   * Finds the keys' usages but adds none, since a request that is then refused must displace
   * nothing. False if a charge would write to a mere stand-in.
   */
  boolean findAll(List<Charge> charges, Usage[] usages) {
    if (grown) {
      makeRoom(0);
    }
    boolean writable = true;
    for (int i = 0; i < usages.length; i++) {
      Charge charge = charges.get(i);
      Usage usage = find(charge);
      writable &= usage != null || !charge.mayWrite();
      usages[i] = usage != null ? usage : charge.keyspace().algorithm().newUsage();
    }
    return writable;
  }

  /** Like {@link #usageFor}, but room is made once, so that no key displaces its companion. */
  void addAll(List<Charge> charges, Usage[] usages) {
    int missing = 0;
    for (Charge charge : charges) {
      missing += charge.mayWrite() && find(charge) == null ? 1 : 0;
    }
    makeRoom(missing);
    for (int i = 0; i < usages.length; i++) {
      Usage usage = find(charges.get(i));
      usages[i] = usage != null ? usage : add(charges.get(i));
    }
  }

  private @Nullable Usage find(Charge charge) {
    Map<String, Usage> keys = keyspaces.get(charge.keyspace().id());
    return keys == null ? null : keys.get(charge.key());
  }

  private Usage add(Charge charge) {
    Usage fresh = charge.keyspace().algorithm().newUsage();
    if (!charge.mayWrite()) {
      return fresh;
    }
    Usage known = keysOf(charge).putIfAbsent(charge.key(), fresh);
    if (known != null) {
      return known;
    }
    arrivals++;
    bytes.addAndGet(KEY_BYTES);
    return fresh;
  }

  private Map<String, Usage> keysOf(Charge charge) {
    return keyspaces.computeIfAbsent(charge.keyspace().id(), id -> new ConcurrentHashMap<>());
  }

  /** Notes a decision on a locked key. */
  void seen(Usage usage, boolean refused, long remaining, long capacity) {
    int level = refused ? 3 : remaining == 0 ? 2 : 2 * remaining <= capacity ? 1 : 0;
    usage.standing = level << LEVEL_SHIFT | (arrivals & ARRIVAL_MASK);
  }

  /** Notes that a locked key's state has changed its size. */
  void resized(long extraBefore, long extraAfter) {
    if (extraBefore != extraAfter
        && bytes.addAndGet(counted(extraAfter) - counted(extraBefore)) > maxBytes) {
      grown = true;
    }
  }

  /** One long log must not push out everything, itself included. */
  private long counted(long extraBytes) {
    return Math.min(extraBytes, maxBytes / 4);
  }

  void drop(Charge charge, Usage usage) {
    drop(keysOf(charge), charge.key(), usage);
  }

  private void drop(Map<String, Usage> keys, String key, Usage usage) {
    synchronized (usage) {
      if (keys.remove(key, usage)) {
        usage.expiresAt = DROPPED;
        bytes.addAndGet(-KEY_BYTES - counted(usage.extraBytes()));
      }
    }
  }

  void sweep() {
    dropExpiredAt(clock.millis());
  }

  void clear() {
    dropExpiredAt(Long.MAX_VALUE);
  }

  private void dropExpiredAt(long now) {
    for (Map<String, Usage> keys : keyspaces.values()) {
      keys.forEach(
          (key, usage) -> {
            if (usage.expiresAt <= now) {
              synchronized (usage) {
                if (usage.expiresAt <= now) {
                  drop(keys, key, usage);
                }
              }
            }
          });
    }
  }

  private void makeRoom(int newKeys) {
    long budget = maxBytes - newKeys * KEY_BYTES;
    if (!grown && bytes.get() <= budget) {
      return;
    }
    handLock.lock();
    try {
      grown = false;
      long now = clock.millis();
      boolean found = true;
      while (found && bytes.get() > budget) {
        found = dropLeastOfSample(now);
      }
    } finally {
      handLock.unlock();
    }
  }

  private boolean dropLeastOfSample(long now) {
    Map.Entry<String, Usage> least = null;
    Map<String, Usage> leastKeyspace = handKeyspace;
    long leastWorth = Long.MAX_VALUE;
    int sampled = 0;
    for (int step = 0;
        step < MAX_STEPS && sampled < SAMPLE && leastWorth >= 0 && moveHand();
        step++) {
      Map.Entry<String, Usage> key = hand.next();
      long worth = worth(key.getValue(), now);
      sampled += worth < SEEN_LATELY ? 1 : 0;
      if (worth < leastWorth) {
        least = key;
        leastKeyspace = handKeyspace;
        leastWorth = worth;
      }
    }
    if (least != null) {
      drop(leastKeyspace, least.getKey(), least.getValue());
    }
    return least != null;
  }

  private long worth(Usage usage, long now) {
    int standing = usage.standing;
    int age = (arrivals - standing) & ARRIVAL_MASK;
    long lately = age <= latelyArrivals ? SEEN_LATELY : 0;
    return usage.expiresAt <= now ? -1 : lately + (standing | ARRIVAL_MASK) - age;
  }

  /** False if there are no keys at all. */
  private boolean moveHand() {
    boolean wrapped = false;
    while (!hand.hasNext()) {
      if (handKeyspaces.hasNext()) {
        handKeyspace = handKeyspaces.next();
        hand = handKeyspace.isEmpty() ? hand : handKeyspace.entrySet().iterator();
      } else if (wrapped) {
        return false;
      } else {
        wrapped = true;
        handKeyspaces = keyspaces.values().iterator();
      }
    }
    return true;
  }
}
