package dev.ratelimit.limiter;

import dev.ratelimit.Decision;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.rule.Blocking;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one rule asks of one caller, and what became of it. */
@SuppressWarnings("FutureReturnValueIgnored") // nobody waits for refunds and blocks
public final class Claim {

  final Rule rule;
  private final String key;

  /** Null if the caller is unlimited. */
  final @Nullable Charge charge;

  /** Null as long as, or if, the rule was not asked. */
  private @Nullable Decision decision;

  /** The store that answered: the rule's own, or memory in its place. */
  private RateLimitStore store;

  private boolean held;
  private long receipt;
  private @Nullable CompletableFuture<List<Decision>> settledCheck;

  /** A claim under the given quota; null is unlimited. */
  public Claim(Rule rule, String key, @Nullable Quota quota, long cost) {
    this.rule = rule;
    this.key = key;
    charge = quota == null ? null : new Charge(rule.keyspace(), key, quota, cost, true);
    store = rule.store();
  }

  private Charge limited() {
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
    Blocking blocking = rule.blocking();
    if (blocking != null) {
      charges.add(blocking.start(key).asCheck());
      Charge settled = blocking.settled(limited());
      settledCheck = settled == null ? null : Round.ask(asked, List.of(settled.asCheck()));
    }
  }

  /** What a round must wait for beside its own charges. */
  @Nullable CompletableFuture<?> sideCheck() {
    return settledCheck;
  }

  /** Reads the answers to {@link #ask}. */
  void read(Iterator<Decision> answers, boolean taken) {
    decision = answers.next();
    held = taken;
    receipt = decision.receipt();
    Decision block = rule.blocking() == null ? null : answers.next();
    if (block != null && !block.allowed()) {
      decision = blocked(decision, block);
    }
  }

  private Decision blocked(Decision own, Decision block) {
    return blocked(own, block.waitMillis(), block.decidedAt());
  }

  private Decision blocked(Decision own, long millis, long now) {
    long wait = Math.max(millis, own.allowed() ? 0 : own.waitMillis());
    long reset = Math.max(millis, own.resetMillis());
    return new Decision(Decision.Status.BLOCKED, limited().quota().limit(), 0, wait, reset, now, 0);
  }

  /** Starts the key's block, if this is a refusal that calls for one. */
  void startBlock(Notices notices) {
    Blocking blocking = rule.blocking();
    if (blocking == null || decision == null || decision.status() != Decision.Status.REFUSED) {
      return;
    }
    // Requests that are still running may yet be refunded, so they alone start no block.
    if (settledCheck != null
        && (settledCheck.isCompletedExceptionally() || settledCheck.join().get(0).allowed())) {
      return;
    }
    long millis = blocking.quota().windowMillis();
    decision = blocked(decision, millis, decision.decidedAt());
    Round.ask(store, List.of(blocking.start(key)))
        .thenAccept(
            started -> {
              if (started.get(0).allowed()) {
                notices.blocked(rule, key, millis);
              }
            });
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

  private Decision decided() {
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

  void record(Notices notices) {
    notices.decided(rule, key, decided());
  }

  /** A refund that is lost costs the client, and never the limit. */
  void refund() {
    if (held && cost() > 0) {
      Round.call(() -> store.refund(limited(), receipt));
    }
    held = false;
  }

  /** Keeps or refunds the charge, now that the outcome is known. */
  void settle(boolean failed) {
    Charge settled = held && rule.blocking() != null ? rule.blocking().settled(limited()) : null;
    if (!rule.count().keeps(failed)) {
      refund();
    } else if (settled != null) {
      Round.ask(store, List.of(settled));
    }
    held = false;
  }

  /** What the store would answer, or null if it fails. */
  @Nullable Decision peek(RateLimitStore asked) {
    List<Charge> charges = new ArrayList<>(2);
    ask(asked, charges);
    charges.replaceAll(Charge::asCheck);
    List<Decision> answers = Round.ask(asked, charges).exceptionally(failure -> List.of()).join();
    if (!answers.isEmpty()) {
      read(answers.iterator(), false);
    }
    return decision;
  }

  /** Forgets the key's usage and its block; false if the store fails. */
  boolean reset(RateLimitStore asked) {
    Blocking blocking = rule.blocking();
    Stream<@Nullable Charge> charges =
        blocking == null
            ? Stream.of(limited())
            : Stream.of(limited(), blocking.start(key), blocking.settled(limited()));
    return CompletableFuture.allOf(
            charges
                .filter(Objects::nonNull)
                .map(each -> Round.call(() -> asked.reset(each)))
                .toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> failure == null)
        .join();
  }
}
