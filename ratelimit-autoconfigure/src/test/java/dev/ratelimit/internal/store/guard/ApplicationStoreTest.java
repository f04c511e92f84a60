package dev.ratelimit.internal.store.guard;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.FAILED_CLOSED;
import static dev.ratelimit.Decision.Status.FAILED_OPEN;
import static dev.ratelimit.Decision.Status.REFUSED;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.engine.LimitedContext;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.testsupport.Poll;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An application's own store bean, which misbehaves in every way. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ApplicationStoreTest {

  private static final Duration TIMEOUT = Duration.ofMillis(100);

  enum Fault {
    THROWS,
    FAILS,
    NO_FUTURE,
    NO_LIST,
    TOO_FEW,
    NULLS,
    PARTITION_THROWS,
    NEVER_COMPLETES
  }

  static class OwnStore implements RateLimitStore, AutoCloseable {
    final MemoryStore memory;
    final AtomicInteger calls = new AtomicInteger();
    final Set<Thread> callers = ConcurrentHashMap.newKeySet();
    volatile Fault fault;
    volatile Supplier<CompletableFuture<?>> beforeReply = () -> completedFuture(null);

    OwnStore(RateLimitClock clock) {
      memory = new MemoryStore(clock, 1000);
    }

    @Override
    public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
      calls.incrementAndGet();
      callers.add(Thread.currentThread());
      Fault present = fault;
      if (present == null) {
        return memory.acquire(charges).thenCombine(beforeReply.get(), (answer, go) -> answer);
      }
      return switch (present) {
        case THROWS -> throw new IllegalStateException("thrown");
        case FAILS -> failedFuture(new IllegalStateException("failed"));
        case NO_FUTURE -> null;
        case NO_LIST -> completedFuture(null);
        case TOO_FEW -> completedFuture(List.of());
        case NULLS -> completedFuture(Collections.nCopies(charges.size(), null));
        case PARTITION_THROWS -> memory.acquire(charges);
        case NEVER_COMPLETES -> new CompletableFuture<>();
      };
    }

    @Override
    public Object partitionOf(Charge charge) {
      if (fault == Fault.PARTITION_THROWS) {
        throw new IllegalStateException("no partition");
      }
      return this;
    }

    @Override
    public CompletableFuture<?> refund(Charge charge, long receipt) {
      return fault == null
          ? memory.refund(charge, receipt)
          : failedFuture(new IllegalStateException("failed"));
    }

    @Override
    public CompletableFuture<?> reset(Charge charge) {
      return memory.reset(charge);
    }

    @Override
    public void clear() {
      memory.clear();
    }

    @Override
    public Duration timeout() {
      return TIMEOUT;
    }

    @Override
    public void close() {
      memory.close();
    }
  }

  @AutoClose
  private final LimitedContext app =
      new LimitedContext(
          "memory",
          """
          default limit=2 window=1h
          open limit=2 window=1h failure-policy=open
          closed limit=2 window=1h failure-policy=closed
          """,
          OwnStore.class);

  private final OwnStore store = app.bean(OwnStore.class);
  private final StoreHealth health = app.bean(StoreHealth.class);

  private List<Decision.Status> ask(int times, String rule) {
    return Stream.generate(() -> app.limiter.tryAcquire(rule, "a").status()).limit(times).toList();
  }

  private void awaitRemaining(long permits) {
    Poll.until(
        permits + " permits remain", () -> app.limiter.peek("closed", "a").remaining() == permits);
  }

  @ParameterizedTest
  @EnumSource
  void everyFaultMeetsTheFailurePolicy(Fault fault) {
    store.fault = fault;
    assertThat(ask(3, "default")).containsExactly(ALLOWED, ALLOWED, REFUSED);
    assertThat(ask(3, "open")).containsOnly(FAILED_OPEN);
    assertThat(ask(3, "closed")).containsOnly(FAILED_CLOSED);
    assertThat(app.limiter.peek("closed", "a").status()).isEqualTo(FAILED_CLOSED);
    assertThat(health.isUp()).isFalse();

    store.fault = null;
    awaitRemaining(2);
    Poll.until("the store is up", health::isUp);
    assertThat(ask(3, "closed")).containsExactly(ALLOWED, ALLOWED, REFUSED);
  }

  @Test
  void aSilentStoreIsSkipped() {
    store.fault = Fault.NEVER_COMPLETES;
    assertThat(ask(1, "open")).containsOnly(FAILED_OPEN);
    store.callers.clear();

    assertThat(ask(100, "open")).containsOnly(FAILED_OPEN);
    assertThat(store.callers).doesNotContain(Thread.currentThread());
  }

  @Test
  void aStoreThatFailsQuicklyIsAskedAboutTheNextRequest() {
    store.fault = Fault.FAILS;
    assertThat(ask(1, "closed")).containsOnly(FAILED_CLOSED);
    store.fault = null;
    assertThat(ask(1, "closed")).containsOnly(ALLOWED);
    assertThat(health.isUp()).isTrue();
  }

  @Test
  void aStoreThatBlocksIsCalledOnTheCallersThreadAndItsAnswerStands() {
    store.beforeReply =
        () -> {
          var pause = new CompletableFuture<>();
          pause.completeOnTimeout(null, 2 * TIMEOUT.toMillis(), TimeUnit.MILLISECONDS).join();
          return pause;
        };
    assertThat(ask(3, "closed")).containsExactly(ALLOWED, ALLOWED, REFUSED);
    assertThat(store.callers).containsOnly(Thread.currentThread());
  }

  @Test
  void anAdmissionThatComesTooLateIsGivenBack() {
    var reply = new CompletableFuture<>();
    store.beforeReply = () -> reply;
    assertThat(ask(1, "closed")).containsOnly(FAILED_CLOSED);
    reply.complete(null);
    awaitRemaining(2);
  }

  @Test
  void aRefundWaitsForAStoreThatIsFailing() {
    Reservation held = app.limiter.reserve("closed", "a");
    store.fault = Fault.FAILS;
    ask(1, "open");
    held.cancel();
    store.fault = null;
    awaitRemaining(2);
  }

  @Test
  void aFloodOnAnExhaustedKeyStaysAwayFromTheStore() {
    assertThat(app.admitted(1000, "default", "a")).isEqualTo(2);
    assertThat(store.calls).hasValue(3);
  }
}
