package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Overrides;
import dev.ratelimit.internal.rule.Rule;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The Java API: the front that application code calls. */
public final class Limiter implements RateLimiter {

  private final Engine engine;
  private final Administration administration;
  private final Claims claims;
  private final Runnable clearStores;

  /** Creates the limiter; {@code clearStores} empties every store. */
  public Limiter(Engine engine, Claims claims, Runnable clearStores) {
    this.engine = engine;
    administration = new Administration(engine);
    this.claims = claims;
    this.clearStores = clearStores;
  }

  private Claim claim(String name, @Nullable String key) {
    Rule rule = engine.rules.named(name);
    return claims.ofKey(rule, key, rule.cost().fixed());
  }

  private Claim claim(String name, @Nullable String key, long cost) {
    return claims.ofKey(engine.rules.named(name), key, checked(cost));
  }

  static long checked(long cost) {
    if (cost < 0) {
      throw new IllegalArgumentException("A cost cannot be negative: " + cost);
    }
    return cost;
  }

  /**
   * Only a reservation can free a permit in flight, so the methods that return none refuse such a
   * rule.
   */
  private static Claim requireNotInFlight(Claim claim) {
    if (claim.rule().algorithm().holdsInFlight()) {
      throw new IllegalArgumentException(
          "Rule '"
              + claim.rule().name()
              + "' limits calls in flight. Use reserve, and close its result");
    }
    return claim;
  }

  @Override
  public Decision tryAcquire(String rule, @Nullable String key) {
    return tryAcquire(requireNotInFlight(claim(rule, key)));
  }

  @Override
  public Decision tryAcquire(String rule, @Nullable String key, long cost) {
    return tryAcquire(requireNotInFlight(claim(rule, key, cost)));
  }

  private Decision tryAcquire(Claim claim) {
    Decision decision = engine.decideAtOnce(claim);
    if (decision != null) {
      return decision;
    }
    try (CallReservation call = engine.open(false)) {
      return call.tryCharge(List.of(claim)).join().decision();
    }
  }

  @Override
  public CompletableFuture<Decision> tryAcquireAsync(String rule, @Nullable String key) {
    return tryAcquireAsync(requireNotInFlight(claim(rule, key)));
  }

  @Override
  public CompletableFuture<Decision> tryAcquireAsync(String rule, @Nullable String key, long cost) {
    return tryAcquireAsync(requireNotInFlight(claim(rule, key, cost)));
  }

  private CompletableFuture<Decision> tryAcquireAsync(Claim claim) {
    Decision decision = engine.decideAtOnce(claim);
    if (decision != null) {
      return CompletableFuture.completedFuture(decision);
    }
    CallReservation call = engine.open(false);
    return decisionOf(call, call.tryCharge(List.of(claim)));
  }

  @Override
  public Decision acquire(String rule, @Nullable String key, Duration timeout)
      throws InterruptedException {
    return acquire(within(claim(rule, key), timeout));
  }

  @Override
  public Decision acquire(String rule, @Nullable String key, long cost, Duration timeout)
      throws InterruptedException {
    return acquire(within(claim(rule, key, cost), timeout));
  }

  private Decision acquire(List<Claim> claim) throws InterruptedException {
    try (CallReservation call = engine.open(false)) {
      Admission admission = call.charge(claim);
      Decision decision = admission.join().decision();
      if (admission.wasAbandoned() && !decision.allowed() && Thread.interrupted()) {
        throw new InterruptedException();
      }
      return decision;
    }
  }

  @Override
  public CompletableFuture<Decision> acquireAsync(
      String rule, @Nullable String key, Duration timeout) {
    CallReservation call = engine.open(false);
    return decisionOf(call, call.charge(within(claim(rule, key), timeout)));
  }

  @Override
  public CompletableFuture<Decision> acquireAsync(
      String rule, @Nullable String key, long cost, Duration timeout) {
    CallReservation call = engine.open(false);
    return decisionOf(call, call.charge(within(claim(rule, key, cost), timeout)));
  }

  private static List<Claim> within(Claim claim, Duration timeout) {
    return List.of(
        requireNotInFlight(claim).waitingUpTo(Math.max(0, TimeUnit.MILLISECONDS.convert(timeout))));
  }

  @Override
  public Reservation reserve(String rule, @Nullable String key) {
    return reserve(claim(rule, key));
  }

  @Override
  public Reservation reserve(String rule, @Nullable String key, long estimate) {
    return reserve(claim(rule, key, estimate));
  }

  private Reservation reserve(Claim claim) {
    CallReservation call = engine.open(false);
    call.charge(List.of(claim.asEstimate())).join();
    return call;
  }

  @Override
  public CompletableFuture<Reservation> reserveAsync(String rule, @Nullable String key) {
    return reserveAsync(claim(rule, key));
  }

  @Override
  public CompletableFuture<Reservation> reserveAsync(
      String rule, @Nullable String key, long estimate) {
    return reserveAsync(claim(rule, key, estimate));
  }

  private CompletableFuture<Reservation> reserveAsync(Claim claim) {
    CallReservation call = engine.open(false);
    return handOver(call, call.charge(List.of(claim.asEstimate())), verdict -> call);
  }

  private CompletableFuture<Decision> decisionOf(CallReservation call, Admission admission) {
    return handOver(
        call,
        admission,
        verdict -> {
          call.close();
          return verdict.decision();
        });
  }

  /**
   * The future for the application. It completes off the store's threads, since what follows may
   * block, and cancelling it gives the charge back.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  private <T> CompletableFuture<T> handOver(
      CallReservation call, Admission admission, Function<Verdict, T> result) {
    CompletableFuture<Verdict> verdict = admission.future();
    if (verdict.isDone()) {
      return verdict.thenApply(result);
    }
    CompletableFuture<T> handed = verdict.thenApplyAsync(result, engine.callbacks());
    handed.whenComplete(
        (value, gaveUp) -> {
          if (gaveUp != null) {
            call.cancel();
          }
        });
    return handed;
  }

  @Override
  public Decision peek(String rule, @Nullable String key) {
    return engine.peekAnswer(claim(rule, key)).join().forCaller();
  }

  @Override
  public Decision peek(String rule, @Nullable String key, String tier) {
    return engine
        .peekAnswer(claims.ofKeyInTier(engine.rules.named(rule), key, tier))
        .join()
        .forCaller();
  }

  @Override
  public void reset(String name, @Nullable String key) {
    Rule rule = engine.rules.named(name);
    administration.reset(rule, claims.keyFor(rule, key));
  }

  @Override
  public void override(String name, @Nullable String key, long limit, @Nullable Duration duration) {
    Rule rule = engine.rules.named(name);
    String id = Overrides.idOf(claims.keyFor(rule, key));
    administration.override(rule, id, limit, duration);
  }

  @Override
  public void removeOverride(String rule, @Nullable String key) {
    removeOverrideById(rule, Overrides.idOf(claims.keyFor(engine.rules.named(rule), key)));
  }

  @Override
  public void removeOverrideById(String name, String id) {
    administration.removeOverride(engine.rules.named(name), id);
  }

  @Override
  public List<LimitOverride> overrides(String rule, @Nullable String afterId, int size) {
    return engine.overrides().list(engine.rules.named(rule), afterId, size);
  }

  @Override
  public void pause(String name, Duration duration) {
    administration.pause(engine.rules.named(name), duration);
  }

  @Override
  public void resetAll() {
    engine.overrides().clear();
    engine.spares.giveBackAll();
    clearStores.run();
    engine.reporter.clear();
  }
}
