package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A shared store as a rule with a {@code lease} sees it. A request first tries to {@link #spend} a
 * leased permit. If there is none it asks the {@link #shared} store like any other, in one call
 * with its other rules, and then tells what it {@link #saw}.
 *
 * <p>{@link #acquire} never uses a lease. The engine calls it only to check, or to record what
 * follows an admission, such as an actual cost.
 */
public final class LeasingStore implements RateLimitStore {

  private final Leases leases;
  private final RateLimitStore shared;
  private final LeaseSize size;

  LeasingStore(Leases leases, RateLimitStore shared, LeaseSize size) {
    this.leases = leases;
    this.shared = shared;
    this.size = size;
  }

  public RateLimitStore shared() {
    return shared;
  }

  /** Admits from this instance's leased permits, or returns null. */
  public @Nullable Decision spend(Charge charge) {
    Lease lease = isLeased(charge) ? leases.find(charge, size) : null;
    return lease == null ? null : lease.spend(charge.cost());
  }

  /**
   * Takes note that the shared store has admitted a request, and may fetch a block for the next.
   */
  public void saw(Charge charge, Decision decision) {
    if (isLeased(charge)) {
      leases.sawDirect(charge, decision, size);
    }
  }

  private static boolean isLeased(Charge charge) {
    return charge.kind() == Charge.Kind.TAKE && charge.mayWrite();
  }

  @Override
  public @Nullable Decision acquireAtOnce(Charge charge) {
    Decision spent = spend(charge);
    if (spent != null) {
      return spent;
    }
    Decision known = shared.acquireAtOnce(charge);
    if (known != null && known.allowed()) {
      saw(charge, known);
    }
    return known;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    Charge charge = charges.get(0);
    return !charge.forces()
        ? shared.acquire(charges)
        : shared
            .acquire(charges)
            .thenApply(
                decisions -> {
                  // A key that is left with nothing gives its leased permits towards its debt.
                  if (decisions.get(0).remaining() == 0) {
                    leases.end(charge, size);
                  }
                  return decisions;
                });
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    Lease lease = leases.find(charge, size);
    return lease != null && lease.takeBack(charge.cost(), receipt)
        ? CompletableFuture.completedFuture(null)
        : shared.refund(charge, receipt);
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    leases.forget(charge);
    return shared.reset(charge);
  }

  @Override
  public void clear() {
    leases.clear();
    shared.clear();
  }

  @Override
  public Object partitionOf(Charge charge) {
    return shared.partitionOf(charge);
  }

  @Override
  public boolean forces() {
    return shared.forces();
  }

  @Override
  public boolean renews() {
    return shared.renews();
  }

  @Override
  public CompletableFuture<?> renew(Charge charge, long receipt) {
    return shared.renew(charge, receipt);
  }
}
