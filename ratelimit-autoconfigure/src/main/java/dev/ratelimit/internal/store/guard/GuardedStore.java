package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.internal.store.RemembersRefusals;
import dev.ratelimit.internal.store.StoreFailure;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.guard.Request.Operation;
import dev.ratelimit.internal.store.lease.LeaseSize;
import dev.ratelimit.internal.store.lease.Leases;
import dev.ratelimit.internal.store.lease.LeasingStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * A shared store as the engine sees it. No request waits beyond the timeout, and none that went
 * unanswered is left charged. A refund or a forced charge whose future fails is still delivered if
 * the store certainly did not run it, so callers must not repeat it.
 *
 * <p>A {@link Request} goes to its {@link Shard}, whose {@link Lane} holds it for the store's
 * {@link Sender}. The caller waits on that very request, which the store's own thread completes.
 */
public final class GuardedStore implements RateLimitStore, RemembersRefusals, AutoCloseable {

  /** The most that one request may put to the store. */
  public static final int MAX_CHARGES = 500;

  /** Extra time for the probes at start-up, which no request waits for. */
  private static final int WARM_UP_GRACE_TIMEOUTS = 8;

  private static final long SHUTDOWN_WAIT_SECONDS = 1;

  /** What all shards share. */
  record Parts(
      SharedStore store, RateLimitClock clock, StoreHealth health, LongConsumer latencyNanos) {}

  private final Parts parts;
  private final SharedStore store;
  private final RememberedRefusals refusals;
  private final Map<String, Shard> shards = new ConcurrentHashMap<>();
  private final ExecutorService watchdog;
  private @Nullable Leases leases;
  private volatile boolean closed;

  /**
   * Guards the store, warms it up, and closes it in the end.
   *
   * @param latencyNanos is told the time of each call
   */
  public GuardedStore(
      SharedStore store, RateLimitClock clock, StoreHealth health, LongConsumer latencyNanos) {
    this.store = store;
    parts = new Parts(store, clock, health, latencyNanos);
    refusals = new RememberedRefusals(clock, store.allowsLocalRefusals());
    watchdog = Daemons.repeat("watchdog", Deadlines.tickMicros(store.timeout()), this::tick);
    try {
      store.warmUp(this::probe);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Whether some part of this store is not known to be down. */
  public boolean isReachable() {
    return shards.isEmpty() || shards.values().stream().anyMatch(Shard::isUp);
  }

  private Request probe(Charge charge) {
    Request probe = request(Operation.PROBE, List.of(charge), 0);
    probe.graceTicks = WARM_UP_GRACE_TIMEOUTS * Deadlines.ticksIn(store.timeout());
    return submit(probe);
  }

  private void tick() {
    shards.values().forEach(Shard::tick);
    refusals.sweep();
  }

  /** This store for a rule that has a lease. */
  public synchronized LeasingStore leasing(LeaseSize size) {
    if (leases == null) {
      leases = new Leases(this, parts.clock());
    }
    return leases.storeFor(size);
  }

  @Override
  public @Nullable Decision acquireAtOnce(Charge charge) {
    Decision refusal = refusals.recent(charge);
    if (refusal != null || charge.kind() == Charge.Kind.FORCE) {
      return refusal;
    }
    return parts.health().isUp() ? store.acquireAtOnce(charge) : null;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    Assert.isTrue(charges.size() <= MAX_CHARGES, "Over 500 rules match one request");
    List<Decision> known = refusals.recent(charges);
    return known != null
        ? CompletableFuture.completedFuture(known)
        : submit(request(Operation.ACQUIRE, charges, 0));
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return submit(request(Operation.REFUND, List.of(charge), receipt));
  }

  @Override
  public CompletableFuture<?> renew(Charge charge, long receipt) {
    return submit(request(Operation.RENEW, List.of(charge), receipt));
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    return submit(request(Operation.RESET, List.of(charge), 0));
  }

  Request request(Operation operation, List<Charge> charges, long receipt) {
    var request = new Request(this, operation, charges, receipt);
    refusals.beforeSending(request);
    return request;
  }

  Request submit(Request request) {
    if (closed) {
      request.fail(StoreFailure.outage(new IllegalStateException("The limiter has shut down")));
      return request;
    }
    String id = store.shardOf(request.charges.get(0));
    Shard shard = shards.get(id);
    if (shard == null) {
      shard = shards.computeIfAbsent(id, key -> new Shard(key, this, parts));
    }
    shard.submit(request);
    if (closed) {
      // The watchdog is gone, so nothing else would end this wait.
      shard.close();
    }
    return request;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // a refund that fails is owed
  void answered(Request request, List<Decision> decisions) {
    refusals.learn(request, decisions);
    boolean callerHasGone = !request.complete(decisions);
    if (callerHasGone
        && request.operation == Operation.ACQUIRE
        && decisions.stream().allMatch(Decision::allowed)) {
      for (int i = 0; i < decisions.size(); i++) {
        Charge charge = request.charges.get(i);
        if (charge.kind() == Charge.Kind.TAKE && charge.mayWrite()) {
          refund(charge, decisions.get(i).receipt());
        }
      }
    }
  }

  void unanswered(Request request, Throwable failure) {
    List<Decision> known =
        request.operation == Operation.ACQUIRE ? refusals.lasting(request.charges) : null;
    if (known != null) {
      request.complete(known);
    } else {
      request.completeExceptionally(failure);
    }
  }

  @Override
  public void forgetRefusal(Charge charge) {
    refusals.forget(charge);
  }

  @Override
  public Object partitionOf(Charge charge) {
    return store.partitionOf(charge);
  }

  @Override
  public Duration timeout() {
    return store.timeout();
  }

  @Override
  public boolean forces() {
    return store.forces();
  }

  @Override
  public boolean renews() {
    return store.renews();
  }

  @Override
  public synchronized void clear() {
    if (leases != null) {
      leases.clear();
    }
    endOf(request -> true).join();
    store.clear();
    shards.values().forEach(Shard::forgetOwed);
    refusals.clear();
  }

  /** Completes when these requests, of those made so far, have ended in any way. */
  private CompletableFuture<Boolean> endOf(Predicate<Request> which) {
    return CompletableFuture.allOf(
            shards.values().stream()
                .flatMap(shard -> shard.awaited().stream())
                .filter(which)
                .toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> true);
  }

  @Override
  public synchronized void close() {
    if (leases != null) {
      leases.close();
    }
    endOf(Request::isOwed).completeOnTimeout(false, SHUTDOWN_WAIT_SECONDS, TimeUnit.SECONDS).join();
    closed = true;
    watchdog.shutdownNow();
    shards.values().forEach(Shard::close);
    store.close();
  }
}
