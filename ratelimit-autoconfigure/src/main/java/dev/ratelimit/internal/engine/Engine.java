package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Overrides;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decides claims for every front, and never waits. A front {@link #open opens} a reservation for
 * each call, charges it, and ends it.
 */
public final class Engine implements AutoCloseable {

  final LiveRules rules;
  final RateLimitStore fallback;
  final DecisionReporter reporter;
  final RateLimitClock clock;
  final WaitingRoom waitingRoom;
  final Renewals renewals;
  final WaitingLines lines = new WaitingLines();
  final SparePermits spares = new SparePermits();

  private final Overrides overrides;
  private final CallbackExecutor callbacks = new CallbackExecutor();

  /**
   * Creates the engine.
   *
   * @param fallback decides in place of a failed store
   * @param maxWaiting how many requests may wait at once
   */
  public Engine(
      LiveRules rules,
      Overrides overrides,
      RateLimitStore fallback,
      DecisionReporter reporter,
      RateLimitClock clock,
      int maxWaiting) {
    this.rules = rules;
    this.overrides = overrides;
    this.fallback = fallback;
    this.reporter = reporter;
    this.clock = clock;
    waitingRoom = new WaitingRoom(maxWaiting);
    renewals = new Renewals(clock);
  }

  /** A new reservation. One {@code inRequest} needs a seat in the {@link WaitingRoom} to wait. */
  public CallReservation open(boolean inRequest) {
    return new CallReservation(this, inRequest);
  }

  /**
   * A shortcut for a lone claim that needs no reservation: the decision, if its store need not be
   * waited for. Otherwise null, and nothing is charged. Unlike an {@link InstantAdmission} it may
   * refuse, or spend a leased permit, and no reservation can take it over.
   */
  public @Nullable Decision decideAtOnce(Claim claim) {
    Rule rule = claim.rule();
    Charge charge = claim.charge();
    if (charge == null
        || rule.blockFor() != null
        || rule.finalCharges() != null
        || rule.isShadow()
        || barredMillis(claim) > 0) {
      return null;
    }
    Decision decision = StoreCalls.atOnce(rule.store(), charge);
    if (decision != null) {
      reporter.decided(claim, decision);
    }
    return decision;
  }

  /**
   * What the claim would be told now; for a shadow rule, as if it were enforced. Charges nothing.
   */
  public CompletableFuture<Decision> peek(Claim claim) {
    return peekAnswer(claim).thenApply(Answer::decided);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // the inner future is composed
  CompletableFuture<Answer> peekAnswer(Claim claim) {
    if (claim.charge() != null) {
      spares.giveBack(claim.charge());
    }
    var round = new Round(this, List.of(claim), false);
    Answer answer = round.answers.get(0);
    return round
        .answered()
        .handle(
            (reply, failure) -> {
              round.read();
              return round.answered().handle((kept, lost) -> answer);
            })
        .thenCompose(Function.identity())
        .whenComplete((same, failure) -> answer.shortenWaitForRunningCalls());
  }

  /** Threads on which what follows a verdict may block. */
  public Executor callbacks() {
    return callbacks;
  }

  public Overrides overrides() {
    return overrides;
  }

  public MostRefused mostRefused() {
    return reporter.mostRefused;
  }

  /** How long the key's ban or the rule's pause still lasts. */
  long barredMillis(Claim claim) {
    return Math.max(claim.bannedMillis(), overrides.pausedMillis(claim.rule()));
  }

  static boolean isKnownToRefuse(Claim claim) {
    Charge charge = claim.charge();
    Decision known =
        charge == null || claim.rule().isShadow()
            ? null
            : StoreCalls.atOnce(claim.rule().store(), charge.asCheck());
    return known != null && !known.allowed();
  }

  @Override
  public void close() {
    waitingRoom.close();
    spares.giveBackAll();
    renewals.close();
    callbacks.close();
  }
}
