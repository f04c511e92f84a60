package dev.ratelimit.internal.store.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.internal.store.StoreFailure;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.lease.LeaseSize;
import dev.ratelimit.internal.store.lease.LeasingStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Every order of stall, failure and answer, which a real server cannot be made to keep. */
@Timeout(120)
@SuppressWarnings("FutureReturnValueIgnored")
class GuardedStoreTest {

  private static final Quota QUOTA = Quota.of(5, 3_600_000);
  private static final Algorithm WINDOW = BuiltInAlgorithm.SLIDING_WINDOW;
  private static final Charge ONE = new Charge(new Keyspace("api", WINDOW), "a", QUOTA, 1, true);

  private final SettableClock clock = new SettableClock();
  private final AtomicInteger changes = new AtomicInteger();
  private final StoreHealth health = new StoreHealth(event -> changes.incrementAndGet());
  private SteppedStore store;
  @AutoClose private GuardedStore guard;

  private void start(Duration timeout) {
    store = new SteppedStore(clock, timeout);
    guard = new GuardedStore(store, clock, health, nanos -> {});
  }

  /** For tests in which no deadline passes. */
  private void start() {
    start(Duration.ofMinutes(1));
  }

  private CompletableFuture<List<Decision>> send(Charge charge) {
    return guard.acquire(List.of(charge));
  }

  private Decision ask(Charge charge) {
    return send(charge).join().get(0);
  }

  private static StoreFailure failureOf(CompletableFuture<?> call) {
    return (StoreFailure) call.handle((answer, failure) -> failure).join();
  }

  private void recover() {
    store.ran.clear();
    store.stalled = false;
    store.unreachable = false;
    Poll.until("the store is up", health::isUp);
  }

  private void exhaust(Charge charge) {
    ask(charge.withCost(5));
    assertThat(ask(charge).allowed()).isFalse();
  }

  @Test
  void whatIsOwedGoesFirstAndInOrderAndNoBacklogIsCharged() {
    start(Duration.ofMillis(100));
    long receipt = ask(ONE.withCost(5)).receipt();
    store.stalled = true;
    guard.refund(ONE.withCost(2), receipt);
    send(ONE.forcing(7));
    guard.renew(ONE, receipt);
    assertThat(failureOf(send(ONE)).isOverload()).isFalse();
    assertThat(send(ONE)).isCompletedExceptionally();
    guard.refund(ONE, receipt);

    recover();
    ask(ONE.asCheck());
    assertThat(store.ran).containsExactly("REFUND 2", "FORCE 7", "REFUND 1", "CHECK 1");
    Poll.until("the recovery is announced", () -> changes.get() >= 2);
    assertThat(changes).hasValue(2);
  }

  @Test
  void aRefundThatMayHaveRunIsNeverSentAgain() {
    start();
    long receipt = ask(ONE.withCost(5)).receipt();
    store.stalled = true;
    guard.refund(ONE.withCost(2), receipt);
    List<Request> inDoubt = store.lane.take(1);
    guard.refund(ONE, receipt);
    store.lane.failed(inDoubt, new IllegalStateException("reset"));

    recover();
    assertThat(store.ran).containsExactly("REFUND 1");
  }

  @Test
  void theFailedConnectionIsHeardAfterRecovery() {
    start();
    long receipt = ask(ONE).receipt();
    store.stalled = true;
    Lane old = store.lane;
    guard.refund(ONE, receipt);
    List<Request> expired = old.take(1);
    CompletableFuture<?> late = send(ONE.withCost(3));
    List<Request> slow = old.take(1);
    send(ONE.asCheck());
    old.failed(old.take(1), new IllegalStateException("silent"));
    assertThat(late).isCompletedExceptionally();

    recover();
    store.run(old, slow);
    old.sendAgain(expired);
    Poll.until("all is given back", () -> store.ran.size() == 3);
    assertThat(store.ran).containsExactly("TAKE 3", "REFUND 3", "REFUND 1");
    assertThat(ask(ONE.asCheck()).remaining()).isEqualTo(5);
  }

  @Test
  void aCancelledRequestIsDroppedOrGivenBack() {
    start();
    store.stalled = true;
    CompletableFuture<?> sent = send(ONE);
    List<Request> batch = store.lane.take(1);
    send(ONE.withCost(2)).cancel(false);
    sent.cancel(false);
    store.stalled = false;
    store.run(store.lane, batch);

    assertThat(store.ran).containsExactly("TAKE 1", "REFUND 1");
  }

  @Test
  void aRefundOutlastsAFullQueue() {
    start();
    long receipt = ask(ONE).receipt();
    store.stalled = true;
    for (int i = 0; i < Lane.MAX_WAITING; i++) {
      send(ONE.asCheck()).cancel(false);
    }
    assertThat(failureOf(guard.refund(ONE, receipt)).isOverload()).isTrue();

    recover();
    store.run(store.lane, store.lane.take(1));
    Poll.until("the refund arrives", () -> store.ran.equals(List.of("REFUND 1")));
    assertThat(changes).hasValue(0);
  }

  @Test
  void whatIsOwedIsBounded() {
    start();
    store.unreachable = true;
    for (int i = 0; i < Shard.MAX_OWED + 100; i++) {
      guard.refund(ONE, 0);
    }
    recover();
    Poll.until("the refunds arrive", () -> store.ran.size() >= Shard.MAX_OWED);
    assertThat(store.ran).hasSize(Shard.MAX_OWED);
  }

  @Test
  void aRefusalIsRepeatedWhileAnotherRuleOfTheClientIsChargedAndRefunded() {
    start();
    exhaust(ONE);
    var other = new Charge(new Keyspace("flood", WINDOW), ONE.key(), QUOTA, 1, true);
    long receipt = ask(other).receipt();
    store.stalled = true;
    guard.refund(other, receipt);
    assertThat(guard.acquireAtOnce(ONE)).isNotNull();
    recover();
    store.run(store.lane, store.lane.take(1));
    assertThat(guard.acquireAtOnce(ONE)).isNotNull();

    ask(other.withCost(5));
    assertThat(guard.acquireAtOnce(ONE)).as("once the other may have the longer wait").isNull();
  }

  @Test
  void aRefusalThatARefundOvertakesIsNotRepeated() {
    start();
    long receipt = ask(ONE.withCost(5)).receipt();
    store.stalled = true;
    send(ONE);
    Request overtaken = store.lane.take(1).get(0);
    List<Decision> refusal = store.run(overtaken);
    store.stalled = false;
    guard.refund(ONE, receipt);
    overtaken.answer(refusal);

    assertThat(ask(ONE).allowed()).isTrue();
  }

  @Test
  void aForcedChargeIsAlwaysSentAndEndsTheRepeatedRefusal() {
    start();
    exhaust(ONE);
    assertThat(guard.acquireAtOnce(ONE.asCheck()).allowed()).isFalse();
    assertThat(guard.acquireAtOnce(ONE.forcing(1))).isNull();
    store.ran.clear();

    ask(ONE.forcing(1));
    assertThat(guard.acquireAtOnce(ONE)).isNull();
    ask(ONE);
    assertThat(store.ran).containsExactly("FORCE 1", "TAKE 1");
  }

  @Test
  void aForcedChargeInAnOutageIsOwedAndLiftsNoRefusal() {
    start();
    exhaust(ONE);
    store.unreachable = true;
    assertThat(send(ONE.forcing(1))).isCompletedExceptionally();
    assertThat(ask(ONE).allowed()).isFalse();
    recover();
    assertThat(store.ran).containsExactly("FORCE 1");
  }

  @Test
  void aLeasePassesOnForcedChargesAndRenewals() {
    start();
    LeasingStore leasing = guard.leasing(new LeaseSize(100));
    var wide = new Charge(ONE.keyspace(), "a", Quota.of(1000, 3_600_000), 1, true);
    for (int i = 0; i < 20; i++) {
      leasing.saw(wide, ask(wide));
    }
    assertThat(leasing.acquireAtOnce(wide).allowed()).as("a leased permit").isTrue();

    assertThat(leasing.acquireAtOnce(wide.forcing(1))).isNull();
    leasing.acquire(List.of(wide.forcing(1)));
    leasing.renew(wide, 0);
    assertThat(store.ran).endsWith("FORCE 1", "RENEW 1");
    assertThat(List.of(leasing.forces(), leasing.renews())).containsOnly(true);
  }

  @Test
  void aRefusalOfPermitsInFlightIsNeverRemembered() {
    start();
    var inFlight =
        new Algorithm() {
          @Override
          public Usage newUsage() {
            return WINDOW.newUsage();
          }

          @Override
          public boolean holdsInFlight() {
            return true;
          }
        };
    var charge = new Charge(new Keyspace("streams", inFlight), "a", QUOTA, 1, true);
    exhaust(charge);

    assertThat(guard.acquireAtOnce(charge)).isNull();
    store.unreachable = true;
    assertThat(send(charge)).isCompletedExceptionally();
  }

  @Test
  void aRefusalLastsThroughOverloadAndCoversDearerChargesButNoOtherTier() {
    start();
    exhaust(ONE);
    ask(ONE.withCost(3));
    clock.advance(Duration.ofMinutes(1));
    store.stalled = true;
    for (int i = 0; i < Lane.MAX_WAITING; i++) {
      send(ONE.asCheck());
    }

    assertThat(List.of(ask(ONE), ask(ONE.withCost(2)))).noneMatch(Decision::allowed);
    var pro = new Charge(ONE.keyspace(), "a", Quota.of(50, 3_600_000), 1, true);
    assertThat(failureOf(send(pro)).isOverload()).isTrue();
  }

  @Test
  void anOutageDoesNotBringBackARefusalThatHasEnded() {
    start();
    var refunded = new Charge(ONE.keyspace(), "refunded", QUOTA, 1, true);
    var reset = new Charge(ONE.keyspace(), "reset", QUOTA, 1, true);
    List.of(ONE, refunded, reset).forEach(this::exhaust);
    guard.reset(reset);
    guard.refund(refunded, 0);
    store.clear(); // as another instance would
    clock.advance(Duration.ofSeconds(1));
    assertThat(ask(ONE).allowed()).isTrue();

    store.unreachable = true;
    assertThat(List.of(send(ONE), send(refunded), send(reset)))
        .allMatch(CompletableFuture::isCompletedExceptionally);
  }
}
