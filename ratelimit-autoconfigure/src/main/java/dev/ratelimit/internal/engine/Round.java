package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Outcome;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One all-or-nothing question to the stores about several claims.
 *
 * <p>Claims that one store can decide atomically form a group; usually that is all of them. Groups
 * are asked side by side, so the whole takes one round trip. A shadow rule is a group of its own,
 * whose answer binds nobody.
 */
final class Round {

  private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(null);

  final List<Answer> answers;

  private final Engine engine;
  private final boolean takes;
  private final List<StoreGroup> groups = new ArrayList<>(0);
  private CompletableFuture<?> answered = DONE;

  /** Asks the stores, without waiting. Unless it {@code takes}, it charges nothing. */
  Round(Engine engine, List<Claim> claims, boolean takes) {
    this.engine = engine;
    this.takes = takes;
    answers = new ArrayList<>(claims.size());
    for (Claim claim : claims) {
      var answer = new Answer(claim);
      answers.add(answer);
      long barredMillis = engine.barredMillis(claim);
      if (barredMillis > 0) {
        answer.block(barredMillis, engine.clock.millis());
      } else if (claim.charge() == null) {
        answer.decide(Decision.UNLIMITED);
      }
    }
    if (!isRefused() && !isAnsweredAtOnce()) {
      askInGroups();
    }
  }

  /** Most requests have one plain claim, which memory, a lease or a remembered refusal answers. */
  private boolean isAnsweredAtOnce() {
    if (!takes || answers.size() != 1) {
      return false;
    }
    Answer only = answers.get(0);
    if (!only.isDecided() && only.rule.blockFor() == null) {
      Decision known = StoreCalls.atOnce(only.rule.store(), only.charge());
      if (known != null) {
        only.hold(known, known.allowed());
      }
    }
    return only.isDecided();
  }

  private void askInGroups() {
    for (Answer answer : answers) {
      if (!answer.isDecided() && !(takes && answer.spendsLeasedPermit())) {
        RateLimitStore store = answer.storeToAsk();
        groupFor(store, answer.rule.isShadow() ? answer : store.partitionOf(answer.charge()))
            .answers
            .add(answer);
      }
    }
    groups.sort(StoreGroup.ORDER);
    for (StoreGroup group : groups) {
      waitFor(group.ask());
      if (group.hasRefused()) {
        break;
      }
    }
  }

  private StoreGroup groupFor(RateLimitStore store, Object partition) {
    for (StoreGroup group : groups) {
      if (group.store.equals(store) && group.partition.equals(partition)) {
        return group;
      }
    }
    var group = new StoreGroup(store, partition, takes);
    groups.add(group);
    return group;
  }

  private void waitFor(@Nullable CompletableFuture<?> reply) {
    if (reply != null && !reply.isDone()) {
      answered = answered.isDone() ? reply : CompletableFuture.allOf(answered, reply);
    }
  }

  /** Completes, normally or not, once every store that was asked has answered or failed. */
  CompletableFuture<?> answered() {
    return answered;
  }

  /**
   * Once {@link #answered}, reads the answers and applies the failure policies. A refusal under a
   * rule that counts only some requests raises a further question, which must be answered too.
   */
  void read() {
    StoreGroup local = null;
    for (StoreGroup group : groups) {
      Throwable failure = group.read();
      if (failure != null) {
        local = local != null ? local : new StoreGroup(engine.fallback, engine.fallback, takes);
        FailurePolicies.apply(group.answers, failure, local.answers);
      }
    }
    if (local != null && !local.answers.isEmpty() && !isRefused()) {
      decideInMemory(local);
    }
    for (Answer answer : answers) {
      waitFor(answer.checkFinalCharges());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // memory answers at once
  private void decideInMemory(StoreGroup local) {
    local.ask();
    if (takes) {
      local.answers.forEach(answer -> answer.rule.outcomes().count(Outcome.LOCAL_FALLBACK));
    }
    Throwable failure = local.read();
    if (failure != null) {
      FailurePolicies.apply(local.answers, failure, null);
    }
  }

  boolean isRefused() {
    for (Answer answer : answers) {
      if (answer.refuses()) {
        return true;
      }
    }
    return false;
  }

  /** The answer that holds its caller longest for a pace, if any does. */
  @Nullable Answer slowest() {
    Answer slowest = null;
    for (Answer answer : answers) {
      if (answer.delayMillis() > (slowest == null ? 0 : slowest.delayMillis())) {
        slowest = answer;
      }
    }
    return slowest;
  }

  /** Gives back what some stores took for a request that goes no further. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void undo() {
    for (Answer answer : answers) {
      HeldCharge held = answer.take(engine.clock);
      if (held != null) {
        held.giveBack(held.claim.cost());
      }
    }
  }
}
