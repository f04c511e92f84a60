package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.BlockFor;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What one rule asks of one caller, and what became of it. */
public final class Claim {

  final Rule rule;
  private final String key;

  /** Null if the caller is unlimited. */
  final @Nullable Charge charge;

  /** Null unless the rule has {@code block-for} and the caller is limited. */
  final @Nullable Block block;

  /** Null as long as, or if, the rule was not asked. */
  private @Nullable Decision decision;

  /** The store that answered: the rule's own, or memory in its place. */
  private RateLimitStore store;

  private boolean held;
  private long receipt;

  /** A claim under the given quota; null is unlimited. */
  public Claim(Rule rule, String key, @Nullable Quota quota, long cost) {
    this.rule = rule;
    this.key = key;
    charge = quota == null ? null : new Charge(rule.keyspace(), key, quota, cost, true);
    BlockFor blocking = rule.blocking();
    block = blocking == null || charge == null ? null : new Block(blocking, charge);
    store = rule.store();
  }

  Charge limited() {
    return Objects.requireNonNull(charge);
  }

  private long cost() {
    return charge == null ? 0 : charge.cost();
  }

  private boolean sharesKeyWith(Claim other) {
    return key.equals(other.key) && rule.keyspace().id().equals(other.rule.keyspace().id());
  }

  /** The part of this claim that earlier ones have not paid for; null if they cover it. */
  @Nullable Claim lessWhatIsPaidBy(List<Claim> earlier) {
    long paid = -1;
    for (Claim other : earlier) {
      if (sharesKeyWith(other)) {
        paid = Math.max(0, paid) + other.cost();
      }
    }
    if (paid < 0 || (charge != null && charge.neverFits())) {
      return this;
    }
    return paid >= cost() ? null : new Claim(rule, key, limited().quota(), cost() - paid);
  }

  /** Adds this claim; of two on one rule and key, the dearer stands. */
  void joinOrAddTo(List<Claim> claims) {
    for (int i = 0; i < claims.size(); i++) {
      if (sharesKeyWith(claims.get(i))) {
        claims.set(i, cost() > claims.get(i).cost() ? this : claims.get(i));
        return;
      }
    }
    claims.add(this);
  }

  /** Adds the charges to put to a store: the rule's own, then a check of the key's block. */
  void ask(RateLimitStore asked, List<Charge> charges) {
    store = asked;
    charges.add(limited());
    if (block != null) {
      charges.add(block.check());
    }
  }

  /** Asks what is not part of the atomic step. Null if there is nothing to wait for. */
  @Nullable CompletableFuture<?> askAside() {
    return block == null ? null : block.checkSettled(store);
  }

  /** Reads the answers to {@link #ask}. */
  void read(Iterator<Decision> answers, boolean taken) {
    Decision own = answers.next();
    held = taken;
    receipt = own.receipt();
    decision = block == null ? own : block.over(own, answers.next());
  }

  /** Starts the key's block, if this is a refusal that calls for one. */
  void startBlock(DecisionReporter notices) {
    if (block != null && decision != null && !decision.allowed()) {
      long millis = block.millis();
      decision = block.startAfter(decision, store, () -> notices.blocked(rule, key, millis));
    }
  }

  void decide(Decision decision) {
    this.decision = decision;
  }

  /** Turns an admission that would have to wait into a refusal for that long. */
  void refuseIfDelayed() {
    if (delayMillis() > 0) {
      decision = changed(Decision.Status.REFUSED, 0, delayMillis());
    }
  }

  private Decision changed(Decision.Status status, long remaining, long waitMillis) {
    Decision was = decided();
    return new Decision(
        status, was.limit(), remaining, waitMillis, was.resetMillis(), was.decidedAt(), 0);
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

  boolean isShown() {
    return decided().status() == Decision.Status.ALLOWED && !rule.isShadow();
  }

  RuleDecision named() {
    return new RuleDecision(rule.name(), rule.windowMillis(), decided());
  }

  /** The decision for a caller of the API, whom a shadow rule neither refuses nor delays. */
  Decision answer() {
    return rule.isShadow() && decided().waitMillis() > 0
        ? changed(Decision.Status.ALLOWED, decided().remaining(), 0)
        : decided();
  }

  void record(DecisionReporter notices) {
    notices.decided(rule, key, decided());
  }

  /** A refund that is lost costs the client, and never the limit. */
  void refund() {
    if (held && cost() > 0) {
      StoreCalls.refund(store, limited(), receipt);
    }
    held = false;
  }

  /** Makes the charge final. */
  void keep() {
    if (held && block != null) {
      block.countSettled(store);
    }
    held = false;
  }

  /** Keeps or refunds the charge, now that the outcome is known. */
  void settle(boolean failed) {
    if (rule.count().keeps(failed)) {
      keep();
    } else {
      refund();
    }
  }
}
