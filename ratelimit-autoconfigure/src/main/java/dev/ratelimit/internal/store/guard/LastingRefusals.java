package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A store's refusals for their whole time, so that an outage lifts no lock-out.
 *
 * <p>None is pushed out by another: when the room is used up, newcomers are not kept. Every rule
 * has some room of its own, which a flood on another cannot use.
 */
final class LastingRefusals {

  static final int KEYS_OF_EVERY_RULE = 2_000;

  /** A key has one refusal for each quota that it was refused under, as in different tiers. */
  private static final int MAX_PER_KEY = 3;

  private static final int BYTES_PER_KEY = 400;
  private static final int PARTS_OF_HEAP = 25;
  private static final long SWEEP_MILLIS = 5_000;

  private final ThrottledLog log = new ThrottledLog(LastingRefusals.class);
  private final Map<String, Map<String, List<PastRefusal>>> byKeyspace = new ConcurrentHashMap<>();
  private final AtomicLong keys = new AtomicLong();
  private final RateLimitClock clock;
  private final long capacity;

  /** Only the watchdog uses this. */
  private long sweptAt;

  LastingRefusals(RateLimitClock clock, long capacity) {
    this.clock = clock;
    this.capacity = capacity;
  }

  static long defaultCapacity() {
    return Runtime.getRuntime().maxMemory() / PARTS_OF_HEAP / BYTES_PER_KEY;
  }

  /** Whether the charge is refused for as long as that refusal lasts. */
  private static boolean covers(PastRefusal refusal, Charge charge) {
    return charge.cost() >= refusal.charge().cost()
        && charge.quota().equals(refusal.charge().quota());
  }

  @Nullable Decision find(Charge charge) {
    for (PastRefusal refusal : refusalsOf(charge)) {
      long now = clock.millis();
      if (covers(refusal, charge) && now < refusal.until()) {
        return refusal.at(now);
      }
    }
    return null;
  }

  private List<PastRefusal> refusalsOf(Charge charge) {
    Map<String, List<PastRefusal>> rule = byKeyspace.get(charge.keyspace().id());
    return rule == null ? List.of() : rule.getOrDefault(charge.key(), List.of());
  }

  /** Keeps a refusal that the store gave when asked at {@code sentAt}. */
  void remember(Charge charge, Decision decision, long sentAt) {
    Map<String, List<PastRefusal>> rule =
        byKeyspace.computeIfAbsent(charge.keyspace().id(), id -> new ConcurrentHashMap<>());
    if (keys.get() >= capacity
        && rule.size() >= KEYS_OF_EVERY_RULE
        && !rule.containsKey(charge.key())) {
      log.warn(
          "Too many keys are refused to remember them all, so an outage of the store would lift"
              + " the newest refusals of "
              + charge.keyspace().id());
      return;
    }
    var latest = new PastRefusal(charge, decision, sentAt, sentAt + decision.waitMillis());
    rule.compute(charge.key(), (key, earlier) -> joined(latest, earlier));
  }

  /** Under one quota the cheapest refusal is kept, since it covers the most. */
  private List<PastRefusal> joined(PastRefusal latest, @Nullable List<PastRefusal> earlier) {
    if (earlier == null) {
      keys.incrementAndGet();
      return List.of(latest);
    }
    List<PastRefusal> kept = new ArrayList<>(List.of(latest));
    for (PastRefusal other : earlier) {
      if (other.until() > latest.answeredAt() && !covers(latest, other.charge())) {
        if (covers(other, latest.charge())) {
          return earlier;
        }
        kept.add(other);
      }
    }
    return List.copyOf(kept.subList(0, Math.min(kept.size(), MAX_PER_KEY)));
  }

  /** Ends the refusals that the store has just contradicted, as after a reset elsewhere. */
  void fitted(Charge charge) {
    if (charge.kind() != Charge.Kind.FORCE && !refusalsOf(charge).isEmpty()) {
      remove(charge, refusal -> covers(refusal, charge));
    }
  }

  void forget(Charge charge) {
    if (!refusalsOf(charge).isEmpty()) {
      remove(charge, refusal -> true);
    }
  }

  private void remove(Charge charge, Predicate<PastRefusal> ended) {
    Map<String, List<PastRefusal>> rule = byKeyspace.get(charge.keyspace().id());
    if (rule != null) {
      remove(rule, charge.key(), ended);
    }
  }

  private void remove(
      Map<String, List<PastRefusal>> rule, String key, Predicate<PastRefusal> ended) {
    rule.computeIfPresent(
        key,
        (same, refusals) -> {
          List<PastRefusal> kept = refusals.stream().filter(ended.negate()).toList();
          if (kept.isEmpty()) {
            keys.decrementAndGet();
            return null;
          }
          return kept;
        });
  }

  /** Drops what has run out, if that is due. */
  void sweep() {
    if (keys.get() > 0 && Math.abs(clock.millis() - sweptAt) >= SWEEP_MILLIS) {
      long now = clock.millis();
      sweptAt = now;
      removeAll(refusal -> refusal.until() <= now);
    }
  }

  void clear() {
    removeAll(refusal -> true);
  }

  private void removeAll(Predicate<PastRefusal> ended) {
    for (Map<String, List<PastRefusal>> rule : byKeyspace.values()) {
      rule.forEach(
          (key, refusals) -> {
            if (ended.test(refusals.get(0)) || refusals.size() > 1) {
              remove(rule, key, ended);
            }
          });
    }
  }
}
