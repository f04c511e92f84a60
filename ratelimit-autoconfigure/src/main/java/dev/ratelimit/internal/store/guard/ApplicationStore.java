package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.internal.store.StoreFailure;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * An application's own store bean, fitted to the guard. It is called on the caller's thread, and
 * its deadline runs from the moment that it returns its future.
 *
 * <p>A bean that fails quickly is still asked about the next request: that keeps nobody waiting,
 * and the fault may be one key's alone. One that is silent, or slow to fail, is skipped and probed.
 */
public final class ApplicationStore implements SharedStore {

  private final RateLimitStore bean;
  private final Duration timeout;
  private final RateLimitClock clock;
  private final StoreHealth health;

  /** Why the last call failed, if it did. */
  private volatile @Nullable Throwable lastFailure;

  public ApplicationStore(RateLimitStore bean, RateLimitClock clock, StoreHealth health) {
    this.bean = bean;
    timeout = bean.timeout();
    this.clock = clock;
    this.health = health;
  }

  @Override
  public Duration timeout() {
    return timeout;
  }

  @Override
  public Sender connect(Lane lane, boolean afterFailure) {
    return new BeanSender(lane);
  }

  @Override
  public @Nullable Decision acquireAtOnce(Charge charge) {
    try {
      return bean.acquireAtOnce(charge);
    } catch (RuntimeException leftToAcquire) {
      return null;
    }
  }

  /** A charge without a partition stands alone, and fails when it is sent. */
  @Override
  public Object partitionOf(Charge charge) {
    try {
      return checkedPartitionOf(charge);
    } catch (RuntimeException e) {
      return charge;
    }
  }

  private Object checkedPartitionOf(Charge charge) {
    return Objects.requireNonNull(bean.partitionOf(charge), "The store's partitionOf gave null");
  }

  @Override
  public boolean forces() {
    return bean.forces();
  }

  @Override
  public boolean renews() {
    return bean.renews();
  }

  @Override
  public void clear() {
    bean.clear();
  }

  @Override
  public void close() {
    // The bean is the application's.
  }

  private CompletableFuture<List<Decision>> call(Request request) {
    Charge first = request.charges.get(0);
    try {
      return switch (request.operation) {
        case ACQUIRE, PROBE -> acquire(request.charges);
        case REFUND -> bean.refund(first, request.receipt).thenApply(done -> List.of());
        case RENEW -> bean.renew(first, request.receipt).thenApply(done -> List.of());
        case RESET -> bean.reset(first).thenApply(done -> List.of());
      };
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    charges.forEach(this::checkedPartitionOf);
    return bean.acquire(charges)
        .thenApply(
            decisions -> {
              Assert.state(
                  decisions != null
                      && decisions.size() == charges.size()
                      && decisions.stream().allMatch(one -> one != null && one.status() != null),
                  "The store must give one decision for each charge");
              return decisions;
            });
  }

  private void noteFailure(Throwable cause) {
    lastFailure = cause;
    health.failed(this, cause);
  }

  private final class BeanSender implements Sender {

    private final Lane lane;

    /** Probes come from the watchdog, which a bean that blocks must not hold up. */
    private final ExecutorService prober = Executors.newCachedThreadPool(Daemons.named("probe"));

    BeanSender(Lane lane) {
      this.lane = lane;
    }

    @Override
    public void send(Request request) {
      Throwable failure = lastFailure;
      if (request.operation == Request.Operation.PROBE) {
        prober.execute(() -> ask(request));
      } else if (failure != null && request.isOwed()) {
        // Kept for later: if the failing bean got it, nobody could tell whether it had run.
        lane.failedBeforeRunning(List.of(request), failure);
      } else {
        ask(request);
      }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void ask(Request request) {
      long start = System.nanoTime();
      request.sentAtMillis = clock.millis();
      request.withStore = true;
      call(request)
          .whenComplete(
              (decisions, failure) -> {
                long took = System.nanoTime() - start;
                if (failure == null) {
                  lastFailure = null;
                  health.answered(ApplicationStore.this);
                  lane.replied(took);
                  request.answer(decisions);
                } else if (took > timeout.toNanos()) {
                  lane.failed(List.of(request), failure);
                } else {
                  noteFailure(failure);
                  request.giveUp(StoreFailure.outage(failure));
                  request.withStore = false;
                }
              });
      if (!request.isDone()) {
        lane.watch(request);
      }
    }

    @Override
    public void close() {
      prober.shutdownNow();
    }
  }
}
