package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.Refusal;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.Addresses;
import dev.ratelimit.internal.rule.FailurePolicy;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The {@link RateLimiter}, and the source of ledgers for the filter and the aspect. */
public final class Limiter implements RateLimiter, AutoCloseable {

  private final LiveRules rules;
  private final Addresses addresses;
  private final RateLimitStore fallback;
  private final DecisionReporter notices;
  private final Semaphore seats;
  private final Runnable clearStores;

  private final Callbacks callbacks = new Callbacks();

  /**
   * Creates the limiter.
   *
   * @param fallback decides in place of a failed store
   * @param maxWaiting how many requests pacing may hold at once
   * @param clearStores empties every store
   */
  public Limiter(
      LiveRules rules,
      Addresses addresses,
      RateLimitStore fallback,
      DecisionReporter notices,
      int maxWaiting,
      Runnable clearStores) {
    this.rules = rules;
    this.addresses = addresses;
    this.fallback = fallback;
    this.notices = notices;
    this.clearStores = clearStores;
    seats = new Semaphore(maxWaiting);
  }

  /** A new ledger. One that serves a request waits only while a seat is free. */
  public CallReservation newLedger(boolean inRequest) {
    return new CallReservation(this, inRequest ? seats : null);
  }

  Round start(List<Claim> claims) {
    return new Round(claims, fallback, notices);
  }

  @Override
  public Decision tryAcquire(String name, @Nullable String key) {
    Rule rule = rule(name);
    return tryAcquire(rule, key, rule.cost().fixed());
  }

  @Override
  public Decision tryAcquire(String name, @Nullable String key, long cost) {
    return tryAcquire(rule(name), key, checked(cost));
  }

  private Decision tryAcquire(Rule rule, @Nullable String value, long cost) {
    String key = rule.keyFor(value);
    Quota quota = quotaOf(rule, value, key);
    Decision decision = atOnce(rule, key, quota, cost);
    return decision != null ? decision : decide(new Claim(rule, key, quota, cost));
  }

  @Override
  public CompletableFuture<Decision> tryAcquireAsync(String name, @Nullable String key) {
    return tryAcquireAsync(name, key, rule(name).cost().fixed());
  }

  @Override
  public CompletableFuture<Decision> tryAcquireAsync(
      String name, @Nullable String value, long cost) {
    Rule rule = rule(name);
    String key = rule.keyFor(value);
    Quota quota = quotaOf(rule, value, key);
    Decision decision = atOnce(rule, key, quota, checked(cost));
    if (decision != null) {
      return CompletableFuture.completedFuture(decision);
    }
    var claim = new Claim(rule, key, quota, cost);
    Round round = start(List.of(claim));
    return round.answered().isDone()
        ? CompletableFuture.completedFuture(conclude(round, claim))
        : round.answered().handleAsync((answers, failure) -> conclude(round, claim), callbacks);
  }

  /** Skips the round where one charge is all there is, and its store need not wait. */
  private @Nullable Decision atOnce(Rule rule, String key, @Nullable Quota quota, long cost) {
    if (quota == null || rule.blocking() != null || rule.isShadow()) {
      return null;
    }
    Decision decision;
    try {
      decision = rule.store().acquireAtOnce(new Charge(rule.keyspace(), key, quota, cost, true));
    } catch (RuntimeException leftToTheRound) {
      return null;
    }
    if (decision != null) {
      notices.decided(rule, key, decision);
    }
    return decision;
  }

  private Decision decide(Claim claim) {
    return conclude(start(List.of(claim)), claim);
  }

  /** The API learns of no outcome, so its charges count whatever the rule's {@code count}. */
  private static Decision conclude(Round round, Claim claim) {
    round.conclude(null);
    claim.keep();
    return claim.answer();
  }

  @Override
  public Decision acquire(String name, @Nullable String key, Duration timeout)
      throws InterruptedException {
    return acquire(name, key, rule(name).cost().fixed(), timeout);
  }

  @Override
  public Decision acquire(String name, @Nullable String value, long cost, Duration timeout)
      throws InterruptedException {
    long start = System.nanoTime();
    while (true) {
      Rule rule = rule(name);
      String key = rule.keyFor(value);
      Quota quota = quotaOf(rule, value, key);
      long left = millisLeft(start, timeout);
      boolean paces = rule.keyspace().algorithm().paces();
      if (quota != null && paces && left < quota.maxWaitMillis()) {
        quota = new Quota(quota.limit(), quota.windowMillis(), quota.burst(), left);
      }
      var claim = new Claim(rule, key, quota, checked(cost));
      start(List.of(claim)).conclude(null);
      Decision decision = claim.answer();
      if (decision.allowed()) {
        awaitTurn(claim);
        return decision;
      }
      // A paced caller's turn comes when the whole queue has drained.
      long needed = Math.max(decision.waitMillis(), paces ? decision.resetMillis() : 0);
      if (decision.neverFits() || needed > millisLeft(start, timeout)) {
        return decision;
      }
      Thread.sleep(decision.waitMillis());
    }
  }

  private static void awaitTurn(Claim claim) throws InterruptedException {
    try {
      TimeUnit.MILLISECONDS.sleep(claim.delayMillis());
    } catch (InterruptedException e) {
      claim.refund();
      throw e;
    }
    claim.keep();
  }

  private static long millisLeft(long startNanos, Duration timeout) {
    long spent = (System.nanoTime() - startNanos) / 1_000_000;
    return Math.max(0, Math.max(0, TimeUnit.MILLISECONDS.convert(timeout)) - spent);
  }

  @Override
  public Decision peek(String name, @Nullable String key) {
    return peeked(rule(name), key, null).answer();
  }

  /**
   * Like {@link #peek(String, String)}, for an operator: a shadow rule shows what it would do, and
   * a tier that only a request could tell may be named.
   */
  public Decision peek(Rule rule, @Nullable String value, @Nullable String tier) {
    return peeked(rule, value, tier).decided();
  }

  private Claim peeked(Rule rule, @Nullable String value, @Nullable String tier) {
    String key = rule.keyFor(value);
    Quota quota = tier == null ? quotaOf(rule, value, key) : rule.limits().quotaInTier(key, tier);
    var claim = new Claim(rule, key, quota, rule.cost().fixed());
    if (quota == null) {
      claim.decide(Decision.UNLIMITED);
    } else if (!Inspection.peek(claim, rule.store())
        && !(rule.failurePolicy() == FailurePolicy.LOCAL && Inspection.peek(claim, fallback))) {
      claim.decide(FailurePolicies.answerOf(rule));
    }
    return claim;
  }

  @Override
  public void reset(String name, @Nullable String key) {
    reset(rule(name), key);
  }

  /** Like {@link #reset(String, String)}, for any rule. */
  public void reset(Rule rule, @Nullable String value) {
    String key = rule.keyFor(value);
    var claim = new Claim(rule, key, rule.limits().base(), 0);
    notices.forget(rule, key);
    Inspection.reset(claim, fallback);
    if (!Inspection.reset(claim, rule.store())) {
      claim.decide(FailurePolicies.unavailable(rule));
      throw new RateLimiterUnavailableException(new Refusal(List.of(claim.named())));
    }
  }

  @Override
  public void resetAll() {
    clearStores.run();
    notices.clear();
  }

  private Rule rule(String name) {
    RuleSet known = rules.current().rules();
    Rule rule = known.find(name);
    if (rule == null) {
      throw new IllegalArgumentException(
          "There is no rate limit rule '" + name + "'. The rules are " + known.names());
    }
    return rule;
  }

  private @Nullable Quota quotaOf(Rule rule, @Nullable String value, String key) {
    return value != null && rule.key().isAddress() && addresses.isExempt(value)
        ? null
        : rule.limits().quotaOf(key, null);
  }

  static long checked(long cost) {
    if (cost < 0) {
      throw new IllegalArgumentException("A cost cannot be negative: " + cost);
    }
    return cost;
  }

  @Override
  public void close() {
    callbacks.close();
  }
}
