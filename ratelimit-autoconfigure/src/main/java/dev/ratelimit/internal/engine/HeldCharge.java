package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Permits that a store has taken for a claim, and what can still be done about them. */
@SuppressWarnings("FutureReturnValueIgnored") // no call waits for what follows its admission
final class HeldCharge {

  final Claim claim;
  final Rule rule;

  private final RateLimitStore store;
  private final long receipt;

  /**
   * When a calendar quota starts afresh, on this instance's clock, which may not be the store's.
   */
  private final long periodEndsAt;

  private boolean givenBack;

  /** The clock gives the time of the admission. */
  HeldCharge(Claim claim, RateLimitStore store, Decision admission, RateLimitClock clock) {
    this.claim = claim;
    this.store = store;
    receipt = admission.receipt();
    rule = claim.rule();
    periodEndsAt =
        rule.algorithm() instanceof CalendarWindow
            ? clock.millis() + admission.resetMillis()
            : Long.MAX_VALUE;
  }

  Charge charge() {
    return Objects.requireNonNull(claim.charge());
  }

  boolean isInFlight() {
    return rule.algorithm().holdsInFlight();
  }

  /** Gives back so many of the permits. A refund that is lost costs the client, never the limit. */
  synchronized CompletableFuture<?> giveBack(long permits) {
    givenBack = true;
    return permits == 0
        ? CompletableFuture.completedFuture(null)
        : StoreCalls.refund(store, charge().withCost(permits), receipt);
  }

  /** Charges permits beyond the estimate, unless they belong to a period that has ended. */
  void overdraw(long permits, long now) {
    if (!takesDebt()) {
      throw new IllegalStateException(
          "Rule '%s' cannot be settled above its estimate: its algorithm or store takes no debt"
              .formatted(rule.name()));
    }
    if (now < periodEndsAt) {
      spend(rule.keyspace(), charge().quota(), permits);
    }
  }

  /** Adds this request to the rule's count of those that have ended and stay charged. */
  CompletableFuture<?> countAsFinal() {
    Keyspace finalCharges = rule.finalCharges();
    return finalCharges == null
        ? CompletableFuture.completedFuture(null)
        : spend(finalCharges, withHeadroom(charge().quota()), claim.cost());
  }

  /**
   * Twice the limit. A request is counted here when it ends, and slow ones that were admitted in
   * different windows may end in the same.
   */
  private Quota withHeadroom(Quota quota) {
    long twice = Math.min(2 * quota.burst(), rule.algorithm().maxLimit());
    return rule.algorithm().hasBurst() ? quota : Quota.of(twice, quota.windowMillis());
  }

  /** Moves the charge to the present time. */
  void takeAfresh() {
    giveBack(claim.cost());
    takeAgain();
  }

  /** Charges what was given back, even if it no longer fits. */
  void takeAgain() {
    spend(rule.keyspace(), charge().quota(), claim.cost());
  }

  /** Does nothing once the permit is given back, since a renewal would take it again. */
  synchronized CompletableFuture<?> renew() {
    return givenBack
        ? CompletableFuture.completedFuture(null)
        : StoreCalls.renew(store, charge(), receipt);
  }

  private boolean takesDebt() {
    return rule.algorithm().takesDebt() && store.forces();
  }

  /** Records permits that are already used, as far as the algorithm and the store can. */
  private CompletableFuture<?> spend(Keyspace keyspace, Quota quota, long permits) {
    Charge.Kind kind = takesDebt() ? Charge.Kind.FORCE : Charge.Kind.TAKE;
    return StoreCalls.acquire(
        store, List.of(new Charge(keyspace, charge().key(), quota, permits, kind)));
  }
}
