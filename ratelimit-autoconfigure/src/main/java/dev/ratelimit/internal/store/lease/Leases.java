package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * This instance's leases on a shared store. A request that finds no leased permit goes to that
 * store like any other, so a lease changes how often it is asked, and never what it has granted.
 */
public final class Leases implements AutoCloseable {

  private static final int MAX_LEASES = 10_000;
  private static final long SWEEP_MICROS = 20_000;

  private record Id(String keyspace, String key, Quota quota) {
    Id(Charge charge) {
      this(charge.keyspace().id(), charge.key(), charge.quota());
    }

    boolean isKeyOf(Charge charge) {
      return key.equals(charge.key()) && keyspace.equals(charge.keyspace().id());
    }
  }

  private final Map<Id, Lease> leases = new ConcurrentHashMap<>();
  private final RateLimitStore shared;
  private final RateLimitClock clock;
  private final ExecutorService sweeper;

  /** Leases from the given store. */
  public Leases(RateLimitStore shared, RateLimitClock clock) {
    this.shared = shared;
    this.clock = clock;
    sweeper = Daemons.repeat("leases", SWEEP_MICROS, this::sweep);
  }

  /** The store for a rule that leases blocks of up to the given size. */
  public RateLimitStore inBlocksOf(long maxBlock) {
    return new Leasing(maxBlock);
  }

  /** Gives back stale permits and drops idle leases, as happens by itself every 20 ms. */
  public void sweep() {
    leases.values().removeIf(Lease::endIfIdle);
  }

  /** Forgets every lease, giving nothing back. */
  public void clear() {
    leases.values().forEach(Lease::abandon);
    leases.clear();
  }

  /** Gives back all unspent permits. */
  @Override
  public void close() {
    sweeper.shutdownNow();
    CompletableFuture.allOf(
            leases.values().stream().map(Lease::end).toArray(CompletableFuture<?>[]::new))
        .exceptionally(lost -> null)
        .join();
  }

  private final class Leasing implements RateLimitStore {

    private final long maxBlock;

    Leasing(long maxBlock) {
      this.maxBlock = maxBlock;
    }

    @Override
    public @Nullable Decision acquireAtOnce(Charge charge) {
      Lease lease = isLeased(charge) ? leases.get(new Id(charge)) : null;
      Decision spent = lease != null ? lease.spend(charge.cost(), maxBlock) : null;
      return spent != null ? spent : shared.acquireAtOnce(charge);
    }

    private static boolean isLeased(Charge charge) {
      return charge.kind() == Charge.Kind.TAKE && !charge.keyspace().algorithm().holdsInFlight();
    }

    @Override
    public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
      Charge charge = charges.get(0);
      if (charge.kind() == Charge.Kind.FORCE) {
        return force(charges);
      }
      if (charges.size() > 1 || !isLeased(charge)) {
        return shared.acquire(charges);
      }
      Decision known = acquireAtOnce(charge);
      if (known != null) {
        return CompletableFuture.completedFuture(List.of(known));
      }
      return shared
          .acquire(charges)
          .thenApply(
              decisions -> {
                Lease lease = leaseFor(charge);
                if (lease != null) {
                  lease.sawDirect(charge.cost(), decisions.get(0), maxBlock);
                }
                return decisions;
              });
    }

    /** A key that this leaves with nothing gives its leased permits back, towards its debt. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<List<Decision>> force(List<Charge> charges) {
      return shared
          .acquire(charges)
          .thenApply(
              decisions -> {
                Lease lease =
                    decisions.get(0).remaining() == 0
                        ? leases.remove(new Id(charges.get(0)))
                        : null;
                if (lease != null) {
                  lease.end();
                }
                return decisions;
              });
    }

    private @Nullable Lease leaseFor(Charge charge) {
      return leases.size() < MAX_LEASES
          ? leases.computeIfAbsent(new Id(charge), id -> new Lease(shared, clock, charge))
          : leases.get(new Id(charge));
    }

    @Override
    public CompletableFuture<?> refund(Charge charge, long receipt) {
      Lease lease = leases.get(new Id(charge));
      return lease != null && lease.takeBack(charge.cost(), receipt)
          ? CompletableFuture.completedFuture(null)
          : shared.refund(charge, receipt);
    }

    @Override
    public CompletableFuture<?> reset(Charge charge) {
      // A key has a lease for each tier that it was seen in.
      leases.forEach(
          (id, lease) -> {
            if (id.isKeyOf(charge) && leases.remove(id, lease)) {
              lease.abandon();
            }
          });
      return shared.reset(charge);
    }

    @Override
    public void clear() {
      Leases.this.clear();
      shared.clear();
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

    /** Each lease stands alone. */
    @Override
    public Object partitionOf(Charge charge) {
      return charge;
    }
  }
}
