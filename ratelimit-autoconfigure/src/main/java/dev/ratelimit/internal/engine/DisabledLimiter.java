package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The limiter under {@code ratelimit.enabled=false}: it admits everything. */
public final class DisabledLimiter implements RateLimiter {

  @Override
  public Decision tryAcquire(String rule, @Nullable String key) {
    return Decision.UNLIMITED;
  }

  @Override
  public Decision tryAcquire(String rule, @Nullable String key, long cost) {
    Limiter.checked(cost);
    return Decision.UNLIMITED;
  }

  @Override
  public CompletableFuture<Decision> tryAcquireAsync(String rule, @Nullable String key) {
    return CompletableFuture.completedFuture(Decision.UNLIMITED);
  }

  @Override
  public CompletableFuture<Decision> tryAcquireAsync(String rule, @Nullable String key, long cost) {
    return CompletableFuture.completedFuture(tryAcquire(rule, key, cost));
  }

  @Override
  public Decision acquire(String rule, @Nullable String key, Duration timeout) {
    return Decision.UNLIMITED;
  }

  @Override
  public Decision acquire(String rule, @Nullable String key, long cost, Duration timeout) {
    return tryAcquire(rule, key, cost);
  }

  @Override
  public Decision peek(String rule, @Nullable String key) {
    return Decision.UNLIMITED;
  }

  @Override
  public void reset(String rule, @Nullable String key) {}

  @Override
  public void resetAll() {}

  @Override
  public CompletableFuture<Decision> acquireAsync(
      String rule, @Nullable String key, Duration timeout) {
    return tryAcquireAsync(rule, key);
  }

  @Override
  public CompletableFuture<Decision> acquireAsync(
      String rule, @Nullable String key, long cost, Duration timeout) {
    return tryAcquireAsync(rule, key, cost);
  }

  @Override
  public Reservation reserve(String rule, @Nullable String key) {
    return EmptyReservation.INSTANCE;
  }

  @Override
  public Reservation reserve(String rule, @Nullable String key, long estimate) {
    Limiter.checked(estimate);
    return EmptyReservation.INSTANCE;
  }

  @Override
  public CompletableFuture<Reservation> reserveAsync(String rule, @Nullable String key) {
    return CompletableFuture.completedFuture(reserve(rule, key));
  }

  @Override
  public CompletableFuture<Reservation> reserveAsync(
      String rule, @Nullable String key, long estimate) {
    return CompletableFuture.completedFuture(reserve(rule, key, estimate));
  }

  @Override
  public Decision peek(String rule, @Nullable String key, String tier) {
    return Decision.UNLIMITED;
  }

  @Override
  public void override(
      String rule, @Nullable String key, long limit, @Nullable Duration duration) {}

  @Override
  public void removeOverride(String rule, @Nullable String key) {}

  @Override
  public void removeOverrideById(String rule, String id) {}

  @Override
  public List<LimitOverride> overrides(String rule, @Nullable String afterId, int size) {
    return List.of();
  }

  @Override
  public void pause(String rule, Duration duration) {}
}
