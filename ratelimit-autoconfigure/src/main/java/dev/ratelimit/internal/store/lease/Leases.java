package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** This instance's leases on a shared store: one for each busy key, under each of its quotas. */
public final class Leases implements AutoCloseable {

  private static final int MAX_LEASES = 10_000;
  private static final long SWEEP_MICROS = 20_000;

  /** Holds the quota, so that a key whose limit changes stops spending its old lease at once. */
  private record Id(String keyspace, String key, Quota quota, LeaseSize size) {
    Id(Charge charge, LeaseSize size) {
      this(charge.keyspace().id(), charge.key(), charge.quota(), size);
    }

    boolean isKeyOf(Charge charge) {
      return key.equals(charge.key()) && keyspace.equals(charge.keyspace().id());
    }
  }

  private final Map<Id, Lease> leases = new ConcurrentHashMap<>();
  private final BusyKeys busyKeys = new BusyKeys();
  private final RateLimitStore shared;
  private final RateLimitClock clock;
  private final @Nullable ExecutorService sweeper;

  /** Leases from the given store. */
  public Leases(RateLimitStore shared, RateLimitClock clock) {
    this(shared, clock, true);
  }

  /** With {@code sweeps} false there is no thread, and the caller must {@link #sweep}. */
  Leases(RateLimitStore shared, RateLimitClock clock, boolean sweeps) {
    this.shared = shared;
    this.clock = clock;
    sweeper = sweeps ? Daemons.repeat("leases", SWEEP_MICROS, this::sweep) : null;
  }

  /** The store for a rule with this {@code lease}. */
  public LeasingStore storeFor(LeaseSize size) {
    return new LeasingStore(this, shared, size);
  }

  @Nullable Lease find(Charge charge, LeaseSize size) {
    return leases.get(new Id(charge, size));
  }

  /** Learns from the store's answer to a request, which may be the one that makes its key busy. */
  void sawDirect(Charge charge, Decision decision, LeaseSize size) {
    Lease lease = find(charge, size);
    if (lease == null && busyKeys.note(charge, clock.millis()) && leases.size() < MAX_LEASES) {
      var terms = new LeaseTerms(charge, size);
      // Keys whose limit is too low for a block must not use up the room.
      if (terms.largestBlock(decision.remaining()) >= 2 * charge.cost()) {
        lease = leases.computeIfAbsent(new Id(charge, size), id -> new Lease(shared, clock, terms));
      }
    }
    if (lease != null) {
      lease.sawDirect(charge.cost(), decision);
    }
  }

  /** Gives back what is held for the charge's key. */
  @SuppressWarnings("FutureReturnValueIgnored") // a refund that fails is owed
  void end(Charge charge, LeaseSize size) {
    Lease lease = leases.remove(new Id(charge, size));
    if (lease != null) {
      lease.end();
    }
  }

  /** Forgets what is held for the charge's key, under any quota. */
  void forget(Charge charge) {
    leases.forEach(
        (id, lease) -> {
          if (id.isKeyOf(charge) && leases.remove(id, lease)) {
            lease.abandon();
          }
        });
  }

  int size() {
    return leases.size();
  }

  /** Gives back stale permits and drops idle leases. */
  void sweep() {
    if (!leases.isEmpty()) {
      long now = clock.millis();
      leases.values().removeIf(lease -> lease.endIfIdle(now));
    }
  }

  /** Forgets every lease, giving nothing back. */
  public void clear() {
    leases.values().forEach(Lease::abandon);
    leases.clear();
    busyKeys.clear();
  }

  /** Gives back all unspent permits. */
  @Override
  public void close() {
    if (sweeper != null) {
      sweeper.shutdownNow();
    }
    CompletableFuture.allOf(
            leases.values().stream().map(Lease::end).toArray(CompletableFuture<?>[]::new))
        .exceptionally(lost -> null)
        .join();
  }
}
