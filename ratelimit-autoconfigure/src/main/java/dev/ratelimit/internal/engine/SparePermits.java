package dev.ratelimit.internal.engine;

import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Refunds that are put off for a moment, to keep a flood away from a shared store.
 *
 * <p>Take a client that is over its limit under a rule decided after authentication. Each of its
 * requests would cost the store a charge under the rules before authentication, and then a refund.
 * Instead the permit stays here, and the client's next request borrows it to get as far as the
 * refusal. A request that is admitted after all is charged afresh.
 */
final class SparePermits {

  /** A permit that a store has taken and no request needs, until it must go back. */
  record Spare(HeldCharge held, long dueAtNanos) {}

  private static final long MAX_MILLIS = 1000;
  private static final int MAX_KEYS = 10_000;
  private static final int MAX_PER_KEY = 64;

  private final Map<Charge, List<Spare>> spares = new ConcurrentHashMap<>();

  /**
   * Whether a rule's permits may be kept: its store is shared, and one permit is as good as
   * another.
   */
  static boolean suits(Rule rule) {
    return !rule.placement().local() && rule.onlyCounts();
  }

  static Spare spareOf(HeldCharge held) {
    long millis = Math.min(MAX_MILLIS, held.rule.windowMillis() / 10);
    return new Spare(held, System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis));
  }

  /** False if the permit must go back now. */
  synchronized boolean keep(Spare spare) {
    Charge charge = spare.held().charge();
    long nanosLeft = spare.dueAtNanos() - System.nanoTime();
    if (nanosLeft <= 0 || spares.size() >= MAX_KEYS) {
      return false;
    }
    List<Spare> ofKey = spares.get(charge);
    if (ofKey == null) {
      ofKey = new ArrayList<>(2);
      spares.put(charge, ofKey);
      CompletableFuture.delayedExecutor(nanosLeft, TimeUnit.NANOSECONDS)
          .execute(() -> giveBack(charge));
    }
    return ofKey.size() < MAX_PER_KEY && ofKey.add(spare);
  }

  @Nullable Spare borrow(Claim claim) {
    Charge charge = claim.charge();
    if (spares.isEmpty() || charge == null) {
      return null;
    }
    synchronized (this) {
      List<Spare> ofKey = spares.get(charge);
      return ofKey == null || ofKey.isEmpty() ? null : ofKey.remove(ofKey.size() - 1);
    }
  }

  /** Refunds now what is spare of such a charge. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void giveBack(Charge charge) {
    List<Spare> due;
    if (spares.isEmpty()) {
      return;
    }
    synchronized (this) {
      due = spares.remove(charge);
    }
    if (due != null) {
      due.forEach(spare -> spare.held().giveBack(charge.cost()));
    }
  }

  void giveBackAll() {
    spares.keySet().forEach(this::giveBack);
  }
}
