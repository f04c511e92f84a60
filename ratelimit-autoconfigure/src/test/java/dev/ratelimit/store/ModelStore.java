package dev.ratelimit.store;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Status;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Quota;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A store of {@link Model}s: what the real stores must answer. */
final class ModelStore implements RateLimitStore {

  private final Map<List<?>, Model> models = new HashMap<>();
  private final RateLimitClock clock;

  ModelStore(RateLimitClock clock) {
    this.clock = clock;
  }

  private static List<?> nameOf(Charge charge) {
    return List.of(charge.keyspace(), charge.key());
  }

  Model modelOf(Charge charge) {
    return models.computeIfAbsent(nameOf(charge), name -> Model.of(charge.keyspace().algorithm()));
  }

  private Status statusOf(Charge charge) {
    Quota quota = charge.quota();
    if (quota.limit() == 0 || (charge.cost() > quota.burst() && !charge.forces())) {
      return Status.NEVER_FITS;
    }
    return charge.cost() == 0
            || charge.forces()
            || modelOf(charge).fits(quota, clock.millis(), charge.cost())
        ? Status.ALLOWED
        : Status.REFUSED;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    boolean allFit = charges.stream().allMatch(charge -> statusOf(charge) == Status.ALLOWED);
    return CompletableFuture.completedFuture(
        charges.stream().map(charge -> decide(charge, allFit)).toList());
  }

  private Decision decide(Charge charge, boolean allFit) {
    Model model = modelOf(charge);
    Quota quota = charge.quota();
    long now = clock.millis();
    long cost = charge.cost();
    Status status = statusOf(charge);
    long wait =
        switch (status) {
          case NEVER_FITS -> quota.windowMillis();
          case REFUSED -> model.retryAfter(quota, now, cost);
          default -> cost == 0 || charge.forces() ? 0 : model.delay(quota, now);
        };
    long receipt = 0;
    if (allFit && charge.takes() && cost > 0) {
      receipt = charge.forces() ? model.force(quota, now, cost) : model.take(quota, now, cost);
    }
    return new Decision(
        status,
        quota.limit(),
        model.remaining(quota, now),
        wait,
        model.resetAfter(quota, now),
        now,
        receipt);
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    modelOf(charge).refund(charge.quota(), clock.millis(), charge.cost(), receipt);
    return forgetIfUnused(charge);
  }

  @Override
  public CompletableFuture<?> renew(Charge charge, long receipt) {
    modelOf(charge).renew(charge.quota(), clock.millis(), charge.cost(), receipt);
    return forgetIfUnused(charge);
  }

  private CompletableFuture<?> forgetIfUnused(Charge charge) {
    return modelOf(charge).used(charge.quota(), clock.millis()) == 0
        ? reset(charge)
        : CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    models.remove(nameOf(charge));
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void clear() {
    models.clear();
  }
}
