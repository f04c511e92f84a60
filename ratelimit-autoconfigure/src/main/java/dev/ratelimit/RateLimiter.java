package dev.ratelimit;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Applies the configured rules from application code.
 *
 * <p>A key is a value of the rule's key source, and shares the quota of requests with that value. A
 * {@code global} rule ignores it. Naming an unknown rule is an {@link IllegalArgumentException}.
 * When the store fails, the rule's failure policy decides and {@link Decision#status()} says so.
 */
public interface RateLimiter {

  /** Takes the rule's cost (1 unless set) if it fits. Never sleeps: see {@link Decision#delay}. */
  Decision tryAcquire(String rule, @Nullable String key);

  /** Takes {@code cost} permits if they fit. A cost of 0 charges nothing. */
  Decision tryAcquire(String rule, @Nullable String key, long cost);

  /** Like {@link #tryAcquire(String, String)}, without holding the thread while a store answers. */
  CompletableFuture<Decision> tryAcquireAsync(String rule, @Nullable String key);

  /** Like {@link #tryAcquire(String, String, long)}, without holding the thread. */
  CompletableFuture<Decision> tryAcquireAsync(String rule, @Nullable String key, long cost);

  /** Waits up to {@code timeout} for the rule's cost, any pacing delay included. */
  Decision acquire(String rule, @Nullable String key, Duration timeout) throws InterruptedException;

  /**
   * Waits up to {@code timeout} for {@code cost} permits, any pacing delay included. Returns a
   * refusal at once if they cannot come in time.
   */
  Decision acquire(String rule, @Nullable String key, long cost, Duration timeout)
      throws InterruptedException;

  /** Like {@link #acquire(String, String, Duration)}, without holding the thread. */
  CompletableFuture<Decision> acquireAsync(String rule, @Nullable String key, Duration timeout);

  /** Like {@link #acquire(String, String, long, Duration)}. Cancelling the future ends the wait. */
  CompletableFuture<Decision> acquireAsync(
      String rule, @Nullable String key, long cost, Duration timeout);

  /** Like {@link #reserve(String, String, long)}, with the rule's cost. */
  Reservation reserve(String rule, @Nullable String key);

  /**
   * Takes an estimate, or permits in flight, waiting up to the rule's {@code max-wait}. An
   * interrupt ends the wait with a refusal. The caller must close the result.
   */
  Reservation reserve(String rule, @Nullable String key, long estimate);

  /** Like {@link #reserve(String, String)}, without holding the thread. */
  CompletableFuture<Reservation> reserveAsync(String rule, @Nullable String key);

  /** Like {@link #reserve(String, String, long)}. Cancelling the future ends the wait. */
  CompletableFuture<Reservation> reserveAsync(String rule, @Nullable String key, long estimate);

  /** Tells whether a request would be admitted now and how much is left, charging nothing. */
  Decision peek(String rule, @Nullable String key);

  /** The same for a key in the named tier, where only a request could tell the tier. */
  Decision peek(String rule, @Nullable String key, String tier);

  /**
   * Forgets what the key has used, and lifts its block.
   *
   * @throws RateLimiterUnavailableException if the store fails
   */
  void reset(String rule, @Nullable String key);

  /**
   * Gives one key a limit of its own, ahead of a {@link LimitResolver} and tiers. It is in force
   * here when this returns, and on the other instances of the rule's store within a second.
   *
   * @param limit permits per window; 0 is a ban, and {@link Long#MAX_VALUE} is unlimited
   * @param duration how long it lasts, or null for until it is removed
   * @throws RateLimiterUnavailableException if the store fails
   */
  void override(String rule, @Nullable String key, long limit, @Nullable Duration duration);

  /**
   * Ends a key's override or ban.
   *
   * @throws RateLimiterUnavailableException if the store fails
   */
  void removeOverride(String rule, @Nullable String key);

  /** Like {@link #removeOverride}, for one that is known by its {@link LimitOverride#id}. */
  void removeOverrideById(String rule, String id);

  /**
   * A page of the rule's overrides, in the order of their ids.
   *
   * @param afterId the last id of the page before, or null for the first page
   * @param size 1 to 1,000
   */
  List<LimitOverride> overrides(String rule, @Nullable String afterId, int size);

  /**
   * Admits nobody under the rule for this long, on every instance. It replaces an earlier pause, so
   * zero ends one.
   *
   * @throws RateLimiterUnavailableException if the store fails
   */
  void pause(String rule, Duration duration);

  /** Forgets every key, override and pause of every rule, as tests need between cases. */
  void resetAll();
}
