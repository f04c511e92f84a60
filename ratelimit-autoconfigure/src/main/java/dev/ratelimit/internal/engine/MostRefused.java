package dev.ratelimit.internal.engine;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Key;
import dev.ratelimit.internal.rule.Overrides;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * The keys that each rule has refused most on this instance.
 *
 * <p>A rule has room for a fixed number of counters. A refusal that finds no counter and no room
 * takes one point from all of them, and those with none left make room (Misra and Gries). So a key
 * with over 1% of the refusals stays through any flood of new keys. Its count is a lower bound.
 */
public final class MostRefused {
  private static final int COUNTERS = 128;
  private static final int SHOWN = 10;
  private static final int MAX_KEY_LENGTH = 100;
  private static final long FORGOTTEN_AFTER_MILLIS = TimeUnit.HOURS.toMillis(1);

  /**
   * One key.
   *
   * @param key for people to read, with what may be a secret masked
   * @param id by which the key can be banned all the same
   */
  public record RefusedKey(String key, String id, long refusals) {}

  private static final class Counter {
    final String key;
    final String id;
    final LongAdder refusals = new LongAdder();
    volatile long lastAt;
    long pointsTaken;

    Counter(Key key, long now) {
      String masked = key.masked();
      this.key =
          masked.length() > MAX_KEY_LENGTH ? masked.substring(0, MAX_KEY_LENGTH) + "..." : masked;
      id = Overrides.idOf(key);
      refusals.increment();
      lastAt = now;
    }

    boolean isStale(long now) {
      return now - lastAt > FORGOTTEN_AFTER_MILLIS;
    }
  }

  private record Counters(Map<String, Counter> byKey, ReentrantLock adding) {}

  private final Map<String, Counters> byRule = new ConcurrentHashMap<>();
  private final RateLimitClock clock;

  MostRefused(RateLimitClock clock) {
    this.clock = clock;
  }

  void count(Claim claim) {
    Counters counters = byRule.get(claim.rule().name());
    if (counters == null) {
      counters =
          byRule.computeIfAbsent(
              claim.rule().name(),
              rule -> new Counters(new ConcurrentHashMap<>(), new ReentrantLock()));
    }
    // A charge's key is short, however long the caller's is.
    Charge charge = claim.charge();
    String key = charge != null ? charge.key() : Overrides.idOf(claim.key());
    long now = clock.millis();
    Counter counter = counters.byKey().get(key);
    if (counter != null) {
      counter.refusals.increment();
      if (now - counter.lastAt > 1000) {
        counter.lastAt = now;
      }
    } else if (counters.adding().tryLock()) {
      // No request waits for the lock. A key that matters will be back.
      try {
        add(counters.byKey(), key, claim.key(), now);
      } finally {
        counters.adding().unlock();
      }
    }
  }

  private static void add(Map<String, Counter> counters, String stored, Key key, long now) {
    if (counters.size() < COUNTERS) {
      counters.putIfAbsent(stored, new Counter(key, now));
    } else {
      counters
          .values()
          .removeIf(each -> ++each.pointsTaken >= each.refusals.sum() || each.isStale(now));
    }
  }

  /** The first ten, of those that were refused in the last hour. */
  public List<RefusedKey> of(Rule rule) {
    long now = clock.millis();
    return Stream.ofNullable(byRule.get(rule.name()))
        .flatMap(counters -> counters.byKey().values().stream())
        .filter(counter -> !counter.isStale(now))
        .map(counter -> new RefusedKey(counter.key, counter.id, counter.refusals.sum()))
        .sorted(Comparator.comparingLong(RefusedKey::refusals).reversed())
        .limit(SHOWN)
        .toList();
  }

  void clear() {
    byRule.clear();
  }
}
