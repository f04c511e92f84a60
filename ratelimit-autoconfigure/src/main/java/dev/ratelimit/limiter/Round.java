package dev.ratelimit.limiter;

import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.rule.FailurePolicy;
import dev.ratelimit.rule.Outcome;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.store.StoreFailure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One all-or-nothing decision on several claims.
 *
 * <p>Claims that one store can decide atomically form a group; usually that is all of them. Groups
 * are asked side by side, so the whole takes one round trip, and if one refuses the others are
 * refunded. A shadow rule is a group of its own, whose answer binds nobody.
 */
final class Round {

  private static final ThrottledLog log = new ThrottledLog(Round.class);
  private static final long UNAVAILABLE_RETRY_MILLIS = 1000;

  /** Those first that can refuse without a round trip, or without holding everyone's permits. */
  private static final Comparator<Group> ORDER =
      Comparator.comparingInt(
          group -> {
            Rule rule = group.claims.get(0).rule;
            return (rule.isShadow() ? 4 : 0)
                + (rule.placement().local() ? 0 : 2)
                + (rule.key().globalKey() != null ? 1 : 0);
          });

  private static final class Group {
    final RateLimitStore store;
    final Object partition;
    final List<Claim> claims = new ArrayList<>(4);

    /** Null if an earlier group had already refused. */
    @Nullable CompletableFuture<List<Decision>> reply;

    Group(RateLimitStore store, Object partition) {
      this.store = store;
      this.partition = partition;
    }

    CompletableFuture<List<Decision>> ask() {
      List<Charge> charges = new ArrayList<>(claims.size() + 1);
      claims.forEach(claim -> claim.ask(store, charges));
      reply = Round.ask(store, charges);
      return reply;
    }
  }

  private final List<Claim> claims;
  private final RateLimitStore fallback;
  private final Notices notices;
  private final List<Group> groups = new ArrayList<>(2);
  private CompletableFuture<?> answered = CompletableFuture.completedFuture(null);

  /** Asks the stores, without waiting. */
  Round(List<Claim> claims, RateLimitStore fallback, Notices notices) {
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
    groups.sort(ORDER);
    for (Group group : groups) {
      CompletableFuture<List<Decision>> reply = group.ask();
      waitFor(reply);
      group.claims.forEach(claim -> waitFor(claim.sideCheck()));
      boolean known = reply.isDone() && !reply.isCompletedExceptionally();
      if (known && !group.claims.get(0).rule.isShadow() && !allAllowed(reply.join())) {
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

  static CompletableFuture<List<Decision>> ask(RateLimitStore store, List<Charge> charges) {
    return call(() -> store.acquire(charges));
  }

  /** A store that throws has failed like any other. */
  static <T> CompletableFuture<T> call(Supplier<CompletableFuture<T>> call) {
    try {
      return call.get();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static boolean allAllowed(List<Decision> decisions) {
    for (Decision decision : decisions) {
      if (!decision.allowed()) {
        return false;
      }
    }
    return true;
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
      answered.exceptionally(readBelow -> null).join();
    }
    Group local = null;
    for (Group group : groups) {
      Throwable failure = group.reply == null ? null : read(group, group.reply);
      if (failure != null) {
        local = local != null ? local : new Group(fallback, fallback);
        applyPolicies(group, failure, local.claims);
      }
    }
    if (local != null && !local.claims.isEmpty() && !isRefused()) {
      local.claims.forEach(claim -> claim.rule.tally().count(Outcome.LOCAL_FALLBACK));
      Throwable failure = read(local, local.ask());
      if (failure != null) {
        applyPolicies(local, failure, null);
      }
    }
    for (Claim claim : claims) {
      claim.startBlock(notices);
    }
    if (seats != null && !isRefused() && delayMillis() > 0 && !seats.tryAcquire()) {
      claims.forEach(Claim::refuseIfDelayed);
    }
    return isRefused() ? refusal() : admit();
  }

  /** Returns the store's failure, if it failed. */
  private static @Nullable Throwable read(Group group, CompletableFuture<List<Decision>> reply) {
    if (reply.isCompletedExceptionally()) {
      Throwable failure = reply.handle((decisions, problem) -> problem).join();
      return failure instanceof CompletionException ? failure.getCause() : failure;
    }
    List<Decision> decisions = reply.join();
    boolean taken = allAllowed(decisions);
    Iterator<Decision> answers = decisions.iterator();
    group.claims.forEach(claim -> claim.read(answers, taken));
    return null;
  }

  private static void applyPolicies(Group group, Throwable failure, @Nullable List<Claim> local) {
    boolean overload = failure instanceof StoreFailure known && known.isOverload();
    for (Claim claim : group.claims) {
      Rule rule = claim.rule;
      if (!(failure instanceof StoreFailure)) {
        log.warn("Rule '" + rule.name() + "' falls to its failure-policy: " + failure);
      }
      boolean inMemory = overload || rule.failurePolicy() == FailurePolicy.LOCAL;
      if (inMemory && local != null && !rule.isShadow() && !failsClosed(rule)) {
        local.add(claim);
      } else {
        claim.decide(byPolicy(rule));
      }
    }
  }

  private static boolean failsClosed(Rule rule) {
    return rule.failurePolicy() == FailurePolicy.CLOSED && !rule.isShadow();
  }

  /** The answer of a rule that has no store to ask. */
  static Decision byPolicy(Rule rule) {
    return failsClosed(rule)
        ? unavailable(rule)
        : new Decision(Decision.Status.FAILED_OPEN, rule.limits().base().limit(), 0, 0, 0, 0, 0);
  }

  static Decision unavailable(Rule rule) {
    long limit = rule.limits().base().limit();
    return new Decision(Decision.Status.FAILED_CLOSED, limit, 0, UNAVAILABLE_RETRY_MILLIS, 0, 0, 0);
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
