package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.rule.BlockFor;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.store.RemembersRefusals;
import dev.ratelimit.internal.store.lease.LeasingStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One claim, the store's answer to it, and the charge that it then holds. */
final class Answer {

  /** The retry time for permits that running calls hold, since nobody knows when those will end. */
  private static final long SOON_MILLIS = 1000;

  final Claim claim;
  final Rule rule;

  /** Null until the rule is asked, which it never is if another has refused first. */
  private @Nullable Decision decision;

  /** The store that answered: the rule's own, or memory in its place. */
  private RateLimitStore store;

  private @Nullable CompletableFuture<List<Decision>> finalChargesCheck;

  /** The store's own decision, for as long as this holds the permits that it took. */
  private @Nullable Decision held;

  Answer(Claim claim) {
    this.claim = claim;
    rule = claim.rule();
    store = rule.store();
  }

  Charge charge() {
    return Objects.requireNonNull(claim.charge());
  }

  /** Whether this instance had a leased permit for the claim, which now holds it. */
  boolean spendsLeasedPermit() {
    Decision spent = store instanceof LeasingStore leasing ? leasing.spend(charge()) : null;
    if (spent != null) {
      hold(spent, true);
    }
    return spent != null;
  }

  /** The store behind any lease, so that the request's rules share one atomic call. */
  RateLimitStore storeToAsk() {
    return store instanceof LeasingStore leasing ? leasing.shared() : store;
  }

  /** Adds the charges to put to a store: the rule's own, then a check of the key's block. */
  void ask(RateLimitStore asked, List<Charge> charges) {
    store = asked;
    charges.add(charge());
    BlockFor blockFor = rule.blockFor();
    if (blockFor != null) {
      charges.add(blockFor.check(charge().key()));
    }
  }

  /** Reads the answers to {@link #ask}. */
  void read(Iterator<Decision> answers, boolean taken) {
    Decision own = answers.next();
    hold(own, taken);
    if (rule.store() instanceof LeasingStore leasing && store.equals(leasing.shared())) {
      store = leasing;
      if (taken) {
        leasing.saw(charge(), own);
      }
    }
    if (rule.blockFor() != null) {
      Decision check = answers.next();
      if (!check.allowed()) {
        block(check.waitMillis(), check.decidedAt());
      }
    }
  }

  void hold(Decision own, boolean taken) {
    held = taken ? own : null;
    decision = own;
  }

  void decide(Decision decision) {
    this.decision = decision;
  }

  /** Refuses for at least this long, whatever the key has left. */
  void block(long millis, long now) {
    long wait =
        decision == null || decision.allowed() ? millis : Math.max(millis, decision.waitMillis());
    long reset = Math.max(millis, decision == null ? 0 : decision.resetMillis());
    long limit = (claim.charge() != null ? charge().quota() : rule.quotas().base()).limit();
    decision = new Decision(Decision.Status.BLOCKED, limit, 0, wait, reset, now, 0);
  }

  /** After a refusal, asks whether the requests that have ended would alone have caused it. */
  @Nullable CompletableFuture<?> checkFinalCharges() {
    Keyspace finalCharges = rule.finalCharges();
    if (finalCharges != null && is(Decision.Status.REFUSED)) {
      finalChargesCheck =
          StoreCalls.check(store, chargeIn(finalCharges).asCheck())
              .thenApply(
                  answers -> {
                    if (answers.get(0).allowed()
                        && rule.count().expectsRefunds()
                        && storeToAsk() instanceof RemembersRefusals remembering) {
                      remembering.forgetRefusal(charge());
                    }
                    return answers;
                  });
    }
    return finalChargesCheck;
  }

  private Charge chargeIn(Keyspace keyspace) {
    return new Charge(keyspace, charge().key(), charge().quota(), charge().cost(), true);
  }

  private boolean finalChargesLeaveRoom() {
    return finalChargesCheck != null
        && !finalChargesCheck.isCompletedExceptionally()
        && finalChargesCheck.join().get(0).allowed();
  }

  /** Whether this is a refusal that the end of some running call will probably lift. */
  boolean awaitsRunningCalls() {
    return is(Decision.Status.REFUSED)
        && (rule.algorithm().holdsInFlight()
            || (rule.count().expectsRefunds() && finalChargesLeaveRoom()));
  }

  /** Makes a refusal the last word: it says how long to wait, and may start the key's block. */
  @SuppressWarnings("FutureReturnValueIgnored") // nobody waits for a block to be written
  void conclude(DecisionReporter reporter) {
    if (!is(Decision.Status.REFUSED)) {
      return;
    }
    shortenWaitForRunningCalls();
    BlockFor blockFor = rule.blockFor();
    boolean certain =
        finalChargesCheck == null
            || !(finalChargesCheck.isCompletedExceptionally() || finalChargesLeaveRoom());
    if (blockFor != null && certain) {
      StoreCalls.acquire(store, List.of(blockFor.start(charge().key())))
          .thenAccept(
              started -> {
                if (started.get(0).allowed()) {
                  reporter.blocked(claim, blockFor.millis());
                  // Asks once more, so that the guard sees the block and upholds it in an outage.
                  StoreCalls.acquire(
                      store, List.of(charge().asCheck(), blockFor.check(charge().key())));
                }
              });
      block(blockFor.millis(), decided().decidedAt());
    }
  }

  void shortenWaitForRunningCalls() {
    if (awaitsRunningCalls()) {
      refuseFor(Math.min(SOON_MILLIS, decided().waitMillis()));
    }
  }

  /** Turns the decision into a refusal for that long. */
  void refuseFor(long millis) {
    Decision was = decided();
    decision = changed(Decision.Status.REFUSED, was.allowed() ? 0 : was.remaining(), millis);
  }

  private Decision changed(Decision.Status status, long remaining, long waitMillis) {
    Decision was = decided();
    return new Decision(
        status, was.limit(), remaining, waitMillis, was.resetMillis(), was.decidedAt(), 0);
  }

  boolean isDecided() {
    return decision != null;
  }

  boolean is(Decision.Status status) {
    return decision != null && decision.status() == status;
  }

  Decision decided() {
    return Objects.requireNonNull(decision);
  }

  boolean refuses() {
    return decision != null && !decision.allowed() && !rule.isShadow();
  }

  long delayMillis() {
    return decision != null && decision.allowed() && !rule.isShadow() ? decision.waitMillis() : 0;
  }

  RuleDecision named() {
    return new RuleDecision(rule.name(), rule.windowMillis(), decided());
  }

  /** The decision for a caller of the API, whom a shadow rule neither refuses nor delays. */
  Decision forCaller() {
    return rule.isShadow() && decided().waitMillis() > 0
        ? changed(Decision.Status.ALLOWED, decided().remaining(), 0)
        : decided();
  }

  /** The permits that the store took, for a reservation to hold; null if it took none. */
  @Nullable HeldCharge take(RateLimitClock clock) {
    Decision was = held;
    held = null;
    return was == null ? null : new HeldCharge(claim, store, was, clock);
  }
}
