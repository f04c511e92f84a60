package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.rule.Outcome;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * One all-or-nothing decision on several claims.
 *
 * <p>Claims that one store can decide atomically form a group; usually that is all of them. Groups
 * are asked side by side, so the whole takes one round trip, and if one refuses the others are
 * refunded. A shadow rule is a group of its own, whose answer binds nobody.
 */
final class Round {

  private final List<Claim> claims;
  private final RateLimitStore fallback;
  private final DecisionReporter notices;
  private final List<Group> groups = new ArrayList<>(2);
  private CompletableFuture<?> answered = CompletableFuture.completedFuture(null);

  /** Asks the stores, without waiting. */
  Round(List<Claim> claims, RateLimitStore fallback, DecisionReporter notices) {
    this.claims = claims;
    this.fallback = fallback;
    this.notices = notices;
    for (Claim claim : claims) {
      if (claim.charge == null) {
        claim.decide(Decision.UNLIMITED);
      } else {
        RateLimitStore store = claim.rule.store();
        groupFor(store, claim.rule.isShadow() ? claim : store.partitionOf(claim.charge))
            .claims
            .add(claim);
      }
    }
    groups.sort(Group.ORDER);
    for (Group group : groups) {
      waitFor(group.ask());
      for (Claim claim : group.claims) {
        waitFor(claim.askAside());
      }
      if (group.hasRefused()) {
        break;
      }
    }
  }

  private Group groupFor(RateLimitStore store, Object partition) {
    for (Group group : groups) {
      if (group.store.equals(store) && group.partition.equals(partition)) {
        return group;
      }
    }
    var group = new Group(store, partition);
    groups.add(group);
    return group;
  }

  private void waitFor(@Nullable CompletableFuture<?> reply) {
    if (reply != null && !reply.isDone()) {
      answered = answered.isDone() ? reply : CompletableFuture.allOf(answered, reply);
    }
  }

  /** Completes, normally or not, once every store has answered or failed. */
  CompletableFuture<?> answered() {
    return answered;
  }

  /**
   * Waits for the stores, applies the failure policies, and counts. If the claims are admitted with
   * a delay, one of {@code seats} is taken for the caller to release; with none free they are
   * refused.
   *
   * @return null if the claims are admitted
   */
  @Nullable Refusal conclude(@Nullable Semaphore seats) {
    if (!answered.isDone()) {
      try {
        answered.join();
      } catch (CompletionException
          | CancellationException readBelow) { // Each group reads its own failure.
      }
    }
    Group local = null;
    for (Group group : groups) {
      Throwable failure = group.read();
      if (failure != null) {
        local = local != null ? local : new Group(fallback, fallback);
        FailurePolicies.apply(group.claims, failure, local.claims);
      }
    }
    if (local != null && !local.claims.isEmpty() && !isRefused()) {
      decideInMemory(local);
    }
    for (Claim claim : claims) {
      claim.startBlock(notices);
    }
    if (seats != null && !isRefused() && delayMillis() > 0 && !seats.tryAcquire()) {
      claims.forEach(Claim::refuseIfDelayed);
    }
    return isRefused() ? refusal() : admit();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // memory answers at once
  private static void decideInMemory(Group local) {
    local.ask();
    for (Claim claim : local.claims) {
      claim.askAside();
      claim.rule.tally().count(Outcome.LOCAL_FALLBACK);
    }
    Throwable failure = local.read();
    if (failure != null) {
      FailurePolicies.apply(local.claims, failure, null);
    }
  }

  private boolean isRefused() {
    for (Claim claim : claims) {
      if (claim.refuses()) {
        return true;
      }
    }
    return false;
  }

  long delayMillis() {
    long longest = 0;
    for (Claim claim : claims) {
      longest = Math.max(longest, claim.delayMillis());
    }
    return longest;
  }

  private @Nullable Refusal admit() {
    claims.forEach(claim -> claim.record(notices));
    return null;
  }

  /** A closed rule that could not be asked outranks the rules that refused. */
  private Refusal refusal() {
    List<RuleDecision> exceeded = new ArrayList<>(2);
    List<RuleDecision> unavailable = new ArrayList<>(0);
    for (Claim claim : claims) {
      claim.refund();
      if (claim.refuses()) {
        claim.record(notices);
        RuleDecision refusing = claim.named();
        (refusing.decision().storeFailed() ? unavailable : exceeded).add(refusing);
      }
    }
    return new Refusal(unavailable.isEmpty() ? exceeded : unavailable);
  }
}
