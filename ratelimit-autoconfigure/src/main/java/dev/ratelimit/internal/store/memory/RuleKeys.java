package dev.ratelimit.internal.store.memory;

import static dev.ratelimit.internal.store.memory.Standing.HEAVY;
import static dev.ratelimit.internal.store.memory.Standing.LIGHT;
import static dev.ratelimit.internal.store.memory.Standing.LOCKED_OUT;
import static dev.ratelimit.internal.store.memory.Standing.NOT_HELD;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one keyspace, and the choice of which to forget.
 *
 * <p>Forgetting a key restores its quota, so a cache's choice would be wrong. The keys are counted
 * by their {@link Standing}, and only the lightest quarter or more is open to eviction. A hand
 * moves round the keys and takes the next of those, so it needs few steps. It passes over the keys
 * seen while the last eighth arrived, so that a flood frees neither a newcomer nor a client that
 * keeps calling.
 */
final class RuleKeys {

  private static final long DROPPED = Long.MIN_VALUE;
  private static final int GENERATIONS_PER_TURNOVER = 16;
  private static final int RECENT_GENERATIONS = 2;
  private static final int MAX_RECENT_PASSED = 256;
  private static final int PASSED_AFTER_RECOVERED = 16;

  final Keyspace keyspace;
  private final Budget budget;
  private final Map<String, Usage> usages = new ConcurrentHashMap<>();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong overdraft = new AtomicLong();

  /** Counts heavy and locked-out keys only, so that the many light ones never contend on it. */
  private final AtomicLongArray keysByLevel = new AtomicLongArray(LOCKED_OUT + 1);

  // Updated without a lock: a lost count only blurs an age.
  private int generation;
  private int leftOfGeneration;

  // Used under the table's lock.
  private Iterator<Map.Entry<String, Usage>> hand = Collections.emptyIterator();
  private int liveKeysToPass;

  RuleKeys(Keyspace keyspace, Budget budget) {
    this.keyspace = keyspace;
    this.budget = budget;
  }

  static boolean isDropped(Usage usage) {
    return usage.expiresAt == DROPPED;
  }

  static boolean isStandIn(Usage usage) {
    return Standing.level(usage) == NOT_HELD;
  }

  int size() {
    return usages.size();
  }

  long bytes() {
    return bytes.get();
  }

  /** The bytes that this rule has added beyond the budget since it was last asked. */
  long takeOverdraft() {
    return overdraft.get() == 0 ? 0 : overdraft.getAndSet(0);
  }

  /**
   * The key's usage. An unknown key gets a new one, which is only a stand-in unless it is added.
   */
  Usage usageOf(Charge charge, boolean adds) {
    Usage usage = usages.get(charge.key());
    if (usage != null) {
      return usage;
    }
    Usage fresh = charge.keyspace().algorithm().newUsage();
    if (!adds) {
      return fresh;
    }
    Standing.set(fresh, LIGHT, generation);
    usage = usages.putIfAbsent(charge.key(), fresh);
    if (usage != null) {
      return usage;
    }
    age();
    spend(Budget.KEY_BYTES);
    return fresh;
  }

  /** Counts a key that came, or that went for another rule's sake. */
  void age() {
    if (--leftOfGeneration <= 0) {
      leftOfGeneration = size() / GENERATIONS_PER_TURNOVER + 1;
      generation++;
    }
  }

  private void spend(long more) {
    bytes.addAndGet(more);
    long beyond = budget.spend(more);
    if (beyond > 0) {
      overdraft.addAndGet(beyond);
    }
  }

  /** Notes a decision on a locked key. A mere look at its quota says nothing of the client. */
  void decided(Usage usage, Charge charge, Decision decision) {
    int before = Standing.level(usage);
    if (before != NOT_HELD && charge.cost() > 0) {
      int level = Standing.levelAfter(charge, decision);
      if (level != before) {
        count(before, -1);
        count(level, 1);
      }
      Standing.set(usage, level, generation);
    }
  }

  private void count(int level, int keys) {
    if (level > LIGHT) {
      keysByLevel.addAndGet(level, keys);
    }
  }

  /** Notes that a locked key's state may have changed its size. */
  void resized(long extraBefore, long extraAfter) {
    if (extraBefore != extraAfter) {
      spend(budget.counted(extraAfter) - budget.counted(extraBefore));
    }
  }

  /** Returns the bytes that this freed. */
  long drop(String key, Usage usage) {
    synchronized (usage) {
      if (!usages.remove(key, usage)) {
        return 0;
      }
      long freed = Budget.KEY_BYTES + budget.counted(usage.extraBytes());
      usage.expiresAt = DROPPED;
      count(Standing.level(usage), -1);
      spend(-freed);
      return freed;
    }
  }

  void dropRecoveredAt(long now) {
    usages.forEach(
        (key, usage) -> {
          if (usage.expiresAt <= now) {
            synchronized (usage) {
              if (usage.expiresAt <= now) {
                drop(key, usage);
              }
            }
          }
        });
  }

  /** The lowest level that, with those below it, has a quarter of the keys. */
  int evictableLevel() {
    long mostAbove = size() * 3L / 4;
    long lockedOut = keysByLevel.get(LOCKED_OUT);
    if (lockedOut > mostAbove) {
      return LOCKED_OUT;
    }
    return lockedOut + keysByLevel.get(HEAVY) > mostAbove ? HEAVY : LIGHT;
  }

  /** Permits in flight and a calendar quota matter however few are used. */
  boolean canGiveWayToOthers() {
    return !keyspace.algorithm().holdsInFlight()
        && !(keyspace.algorithm() instanceof CalendarWindow)
        && evictableLevel() < LOCKED_OUT;
  }

  /** The next key that has recovered or is at most of the given level, and is not spared. */
  Map.@Nullable Entry<String, Usage> nextVictim(int level, Usage[] spared, long now) {
    Map.Entry<String, Usage> best = null;
    int bestAge = -1;
    int recentPassed = 0;
    for (int steps = size(); steps > 0 && recentPassed < MAX_RECENT_PASSED; steps--) {
      if (!hand.hasNext()) {
        hand = usages.entrySet().iterator();
      }
      if (!hand.hasNext()) {
        break;
      }
      Map.Entry<String, Usage> key = hand.next();
      Usage usage = key.getValue();
      if (isDropped(usage) || isAmong(usage, spared)) {
        continue;
      }
      if (usage.expiresAt <= now) {
        // Where one has recovered others will have, and dropping those costs nothing.
        liveKeysToPass = PASSED_AFTER_RECOVERED;
        return key;
      }
      if (Standing.level(usage) <= level) {
        int age = Standing.generationsUnseen(usage, generation);
        if (age > bestAge) {
          best = key;
          bestAge = age;
        }
        if (age <= RECENT_GENERATIONS) {
          recentPassed++;
        } else if (liveKeysToPass > 0) {
          liveKeysToPass--;
        } else {
          break;
        }
      }
    }
    return best;
  }

  private static boolean isAmong(Usage usage, Usage[] usages) {
    for (Usage other : usages) {
      if (other == usage) {
        return true;
      }
    }
    return false;
  }
}
