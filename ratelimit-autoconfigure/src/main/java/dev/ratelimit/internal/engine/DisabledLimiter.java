package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import java.time.Duration;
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
}
