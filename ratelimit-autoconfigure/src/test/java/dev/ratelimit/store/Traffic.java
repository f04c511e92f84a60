package dev.ratelimit.store;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;

/** Seeded requests for a {@link Comparison}, which favour the edges of every range. */
final class Traffic {

  private record Admission(Charge charge, long receipt) {}

  private final Comparison stores;
  private final SplittableRandom random;
  private final List<Admission> refundable = new ArrayList<>();

  /** Admitted in the batch that is still open, so no caller could know their random receipts. */
  private final List<Admission> justInFlight = new ArrayList<>();

  private final boolean forces;
  private final String run = UUID.randomUUID().toString();

  Traffic(Comparison stores, long seed) {
    this.stores = stores;
    random = new SplittableRandom(seed);
    forces = seed % 3 != 0;
    stores.moveTo(oneIn(8) ? 0 : 1_800_000_000_000L + upTo(Quota.MAX_WINDOW_MILLIS));
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  <T> T anyOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Evenly from 0 to {@code most}. */
  long upTo(long most) {
    return random.nextLong(most + 1);
  }

  /** From 1 to {@code most}: one of the ends, or any order of magnitude. */
  long anySize(long most) {
    if (oneIn(5)) {
      return Math.max(1, most - upTo(1));
    }
    return Math.max(1, Math.min(most, (long) Math.pow(most + 1.0, random.nextDouble())));
  }

  /** A key of a new rule. */
  Charge key(String rule, Algorithm algorithm, Quota quota) {
    var keyspace = Keyspace.of(rule, algorithm.toString(), algorithm, quota.windowMillis());
    return new Charge(keyspace, run, quota, 1, true);
  }

  Charge anyKey(String rule, Algorithm algorithm, long window) {
    long limit = anySize(oneIn(2) ? 70 : algorithm.maxLimit());
    return key(rule, algorithm, quota(algorithm, limit, windowOf(algorithm, window)));
  }

  static long windowOf(Algorithm algorithm, long wanted) {
    return algorithm instanceof CalendarWindow calendar ? calendar.nominalMillis() : wanted;
  }

  /** The same key under a limit that is near the old one, far from it, or 0. */
  Charge withOtherLimit(Charge key) {
    Algorithm algorithm = key.keyspace().algorithm();
    long near = Math.min(algorithm.maxLimit(), 1 + upTo(2 * key.quota().limit() + 1));
    long limit = oneIn(12) ? 0 : oneIn(4) ? anySize(algorithm.maxLimit()) : near;
    Quota quota = quota(algorithm, limit, key.quota().windowMillis());
    return new Charge(key.keyspace(), key.key(), quota, 1, true);
  }

  private Quota quota(Algorithm algorithm, long limit, long window) {
    long mostBurst = Math.min(Quota.MAX_PERMITS, Math.max(1, 99 * limit));
    long burst = algorithm.hasBurst() && oneIn(2) ? anySize(mostBurst) : limit;
    long maxWait = oneIn(6) ? 0 : oneIn(3) ? anySize(Quota.MAX_WINDOW_MILLIS) : upTo(window);
    long lease = maxWait % 2 == 0 ? 0 : maxWait % (1 + Math.min(1000, window / 2));
    return new Quota(limit, window, burst, maxWait, lease);
  }

  Charge withAnyCost(Charge key) {
    long burst = key.quota().burst();
    long left = stores.model.modelOf(key).remaining(key.quota(), stores.now());
    long cost =
        switch (random.nextInt(12)) {
          case 0 -> oneIn(2) ? 0 : burst + 1;
          case 1 -> left;
          case 2 -> left + 1;
          case 3 -> anySize(Math.max(1, burst));
          case 4, 5, 6, 7 -> 1 + upTo(burst / 6);
          default -> 1;
        };
    if (forces && oneIn(6)) {
      long most = oneIn(8) ? Quota.MAX_CALENDAR_PERMITS : 3 * burst + 1;
      return key.forcing(oneIn(2) ? cost : anySize(most));
    }
    return oneIn(10) ? key.withCost(cost).asCheck() : key.withCost(cost);
  }

  List<Decision> acquire(List<Charge> charges) {
    List<Decision> decisions = stores.acquire(charges);
    if (decisions.stream().allMatch(Decision::allowed)) {
      for (int i = 0; i < charges.size(); i++) {
        Charge charge = charges.get(i);
        var admission = new Admission(charge, decisions.get(i).receipt());
        if (charge.mayWrite() && charge.keyspace().algorithm().holdsInFlight()) {
          justInFlight.add(admission);
        } else if (charge.mayWrite() && !charge.forces()) {
          refundable.add(admission);
        }
      }
    }
    return decisions;
  }

  /**
   * Gives back all or part of an earlier charge, most often a recent one. Permits in flight are
   * also renewed, and released again.
   */
  void refundAny() {
    if (refundable.isEmpty()) {
      return;
    }
    int index = refundable.size() - (int) anySize(refundable.size());
    Admission admission = refundable.remove(index);
    Charge charge = admission.charge();
    if (charge.keyspace().algorithm().holdsInFlight() && !oneIn(3)) {
      refundable.add(index, admission);
      if (oneIn(2)) {
        stores.renew(charge, admission.receipt());
        return;
      }
    }
    long part = oneIn(3) ? 1 + upTo(charge.cost() - 1) : charge.cost();
    stores.refund(charge.withCost(part), admission.receipt());
    if (part < charge.cost()) {
      Charge rest = charge.withCost(charge.cost() - part);
      refundable.add(index, new Admission(rest, admission.receipt()));
    }
  }

  /** Moves on: a little, a lot, or to within a millisecond of a time that matters. */
  void advance(long window, Decision last) {
    long step =
        switch (random.nextInt(12)) {
          case 0, 1 -> last.waitMillis() - upTo(1);
          case 2 -> last.resetMillis() - upTo(1);
          case 3 -> window - stores.now() % window - upTo(1);
          case 4 -> anySize(3 * window);
          case 5, 6 -> upTo(window / 4);
          case 7, 8 -> upTo(window / 40);
          default -> upTo(3);
        };
    advance(Math.max(0, Math.min(step, 3 * Quota.MAX_WINDOW_MILLIS)));
  }

  void advance(long millis) {
    if (millis != 0) {
      stores.moveTo(Math.max(0, stores.now() + millis));
      refundable.addAll(justInFlight);
      justInFlight.clear();
    }
  }
}
