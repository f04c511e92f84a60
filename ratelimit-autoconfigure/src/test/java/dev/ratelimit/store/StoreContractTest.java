package dev.ratelimit.store;

import static dev.ratelimit.store.Client.quota;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Quota;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What holds for every algorithm on every store. Each test gets a new key at 10 a minute. */
class StoreContractTest extends AllStores {

  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest(name = "{0}")
  @MethodSource("clients")
  @interface Everywhere {}

  Stream<Named<Client>> clients() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                DifferentialTest.algorithms().stream()
                    .map(
                        each ->
                            Named.of(each + " " + kind, client(kind, each, quota(10, MINUTE)))));
  }

  private static Client twinOf(Client client) {
    return client.withKey(client.key() + "'s twin");
  }

  private static boolean isInFlight(Client client) {
    return client.keyspace().algorithm().holdsInFlight();
  }

  /** Uses up the limit at uneven times. */
  private void exhaust(Client... clients) {
    for (long time : new long[] {1_001, 7_777, 13_003}) {
      at(time);
      Stream.of(clients).forEach(client -> assertThat(client.take(3).allowed()).isTrue());
    }
    Stream.of(clients).forEach(Client::takeAll);
  }

  /** Both keys get the same answers over the next two windows. */
  private void assertAlike(Client client, Client twin) {
    for (int step = 0; step < 14; step++) {
      assertThat(client.take(1 + step % 4))
          .usingRecursiveComparison()
          .ignoringFields(isInFlight(client) ? "receipt" : "")
          .isEqualTo(twin.take(1 + step % 4));
      advance(9_001);
    }
  }

  @Everywhere
  void admitsTheLimitAndCountsDown(Client client) {
    for (long left = 9; left >= 0; left--) {
      Decision decision = client.take(1);
      assertThat(decision.allowed()).isTrue();
      assertThat(decision.limit()).isEqualTo(10);
      assertThat(decision.remaining()).isEqualTo(left);
      assertThat(decision.retryAfter()).isZero();
      assertThat(decision.decidedAt()).isEqualTo(START);
    }
    assertThat(client.take(1).status()).isEqualTo(Decision.Status.REFUSED);
    assertThat(twinOf(client).remaining()).isEqualTo(10);
  }

  @Everywhere
  void aRefusalChangesNothing(Client client) {
    exhaust(client, twinOf(client));
    for (int i = 0; i < 5; i++) {
      advance(700);
      assertThat(client.take(4).allowed()).isFalse();
    }
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void aCheckChangesNothing(Client client) {
    assertThat(client.check(10).allowed()).isTrue();
    assertThat(client.check(10).remaining()).isEqualTo(10);
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void aRetryPassesAtThePromisedTimeAndNoSooner(Client client) {
    exhaust(client);
    for (long cost : new long[] {1, 4, 10, 2, 7}) {
      Decision refusal = client.take(cost);
      assertThat(refusal.allowed()).isFalse();
      advance(refusal.retryAfter().toMillis() - 1);
      assertThat(client.take(cost).retryAfter()).isEqualTo(Duration.ofMillis(1));
      advance(1);
      assertThat(client.take(cost).allowed()).isTrue();
      client.takeAll();
    }
  }

  @Everywhere
  void theWholeLimitIsBackAfterResetAfterAndNoSooner(Client client) {
    exhaust(client);
    advance(client.take(1).resetAfter().toMillis() - 1);
    assertThat(client.remaining()).isLessThan(10);
    advance(1);
    assertThat(client.remaining()).isEqualTo(10);

    advance(client.take(3).resetAfter().toMillis() - 1);
    assertThat(client.remaining()).isLessThan(10);
    advance(1);
    assertThat(client.remaining()).isEqualTo(10);
    assertThat(client.check(0).resetAfter()).isZero();
  }

  @Everywhere
  void aRefundUndoesItsCharge(Client client) {
    client.take(4);
    twinOf(client).take(4);
    advance(1_234);
    Decision admission = client.take(5);
    advance(56);
    client.refund(5, admission);
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void aPartOfAChargeCanBeRefundedUnlessItIsInFlight(Client client) {
    client.refund(2, client.take(7));
    twinOf(client).take(isInFlight(client) ? 0 : 5);
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void aRefundNeverAddsToALaterWindow(Client client) {
    Decision admission = client.take(5);
    advance(admission.resetAfter().toMillis());
    assertThat(client.takeAll()).isEqualTo(10);
    client.refund(5, admission);
    assertThat(client.remaining()).isZero();
  }

  @Everywhere
  void aRefundToAForgottenKeyGrantsNothing(Client client) {
    Decision admission = client.take(5);
    client.reset();
    client.refund(5, admission);
    assertThat(client.takeAll()).isEqualTo(10);
  }

  @Everywhere
  void anExpiredKeyEqualsANewOne(Client client) {
    exhaust(client);
    advance(client.check(0).resetAfter().toMillis());
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void aResetKeyEqualsANewOne(Client client) {
    Client other = client.withKey(client.key() + "'s neighbour");
    exhaust(client, other);
    client.reset();
    assertThat(other.remaining()).isZero();
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void aClockThatStepsBackGrantsNothing(Client client) {
    at(10_000);
    client.take(6);
    at(-5 * MINUTE);
    assertThat(client.takeAll()).isEqualTo(4);
    for (long time : new long[] {-4 * MINUTE, -MINUTE, -1, 9_999, 10_000}) {
      at(time);
      assertThat(client.take(1).allowed()).isFalse();
    }
  }

  @Everywhere
  void chargesAreTakenAllOrNotAtAll(Client client) {
    Client tight = twinOf(client).withLimit(2);
    RateLimitStore store = client.store();
    assertThat(store.acquire(List.of(client.charge(3), tight.charge(2))).join())
        .extracting(Decision::remaining)
        .containsExactly(7L, 0L);

    assertThat(store.acquire(List.of(client.charge(3), tight.charge(1))).join())
        .extracting(Decision::allowed)
        .containsExactly(true, false);
    assertThat(store.acquire(List.of(tight.charge(1).asCheck(), client.charge(3))).join())
        .extracting(Decision::allowed)
        .containsExactly(false, true);
    assertThat(client.remaining()).isEqualTo(7);
  }

  @Everywhere
  void aCostOfZeroPassesAndChargesNothing(Client client) {
    assertThat(client.take(0).remaining()).isEqualTo(10);
    assertThat(client.takeAll()).isEqualTo(10);
    Decision free = client.take(0);
    assertThat(free.allowed()).isTrue();
    assertThat(free.delay()).isZero();
  }

  @Everywhere
  void aCostAboveTheCapacityNeverFits(Client client) {
    for (long cost : new long[] {11, Long.MAX_VALUE}) {
      Decision decision = client.take(cost);
      assertThat(decision.neverFits()).isTrue();
      assertThat(decision.retryAfter()).isEqualTo(Duration.ofMinutes(1));
    }
    assertThat(client.take(10).allowed()).isTrue();
  }

  @Everywhere
  void aLimitOfZeroRefusesEverything(Client client) {
    List<Decision> decisions = new ArrayList<>();
    decisions.add(client.withLimit(0).take(1));
    client.take(1);
    decisions.add(client.withLimit(0).take(1));
    decisions.add(client.withLimit(0).take(0));
    assertThat(decisions)
        .allSatisfy(
            decision -> {
              assertThat(decision.neverFits()).isTrue();
              assertThat(decision.remaining()).isZero();
              assertThat(decision.retryAfter()).isEqualTo(Duration.ofMinutes(1));
            });
  }

  @Everywhere
  void aChangedLimitKeepsWhatWasUsed(Client client) {
    client.take(4);
    assertThat(client.withLimit(3).takeAll()).isZero();
    assertThat(client.withLimit(5).takeAll()).isEqualTo(1);
    assertThat(client.withLimit(20).takeAll()).isEqualTo(15);
  }

  @Everywhere
  void aForcedChargeThatFitsIsAnOrdinaryOne(Client client) {
    assertThat(client.store().forces()).isTrue();
    client.take(3);
    assertThat(client.force(4).remaining()).isEqualTo(3);
    twinOf(client).take(3);
    twinOf(client).take(4);
    assertAlike(client, twinOf(client));
  }

  @Everywhere
  void anOverrunIsAdmittedAndThenRefusesUntilThePromisedTime(Client client) {
    for (long overrun : new long[] {1, 9, 10, 35, 1000}) {
      exhaust(client);
      Decision forced = client.force(overrun);
      assertThat(forced.allowed()).isTrue();
      assertThat(forced.delay()).isZero();
      assertThat(forced.remaining()).isZero();

      advance(client.take(2).retryAfter().toMillis() - 1);
      assertThat(client.take(2).retryAfter()).hasMillis(1);
      advance(1);
      assertThat(client.check(2).allowed()).isTrue();
      advance(forced.decidedAt() + forced.resetMillis() - clock.millis());
      assertThat(client.remaining()).isEqualTo(10);
      client.reset();
    }
  }

  @Everywhere
  void hugeForcedCostsNeverWrapAround(Client client) {
    for (Client each : List.of(client, twinOf(client).withLimit(Quota.MAX_PERMITS))) {
      long reset = 0;
      for (long cost : new long[] {Quota.MAX_PERMITS, Long.MAX_VALUE}) {
        for (int i = 0; i < 12; i++) {
          assertThat(each.force(cost).allowed()).isTrue();
          Decision refusal = each.take(1);
          assertThat(refusal.status()).isEqualTo(Decision.Status.REFUSED);
          assertThat(refusal.resetMillis()).isBetween(reset, 101 * Quota.MAX_WINDOW_MILLIS);
          reset = refusal.resetMillis();
        }
      }
    }
  }

  @Everywhere
  void aForcedChargeIsNotTakenBesideARefusal(Client client) {
    Client tight = twinOf(client).withLimit(1);
    tight.take(1);
    assertThat(
            client.store().acquire(List.of(client.charge(0).forcing(50), tight.charge(1))).join())
        .extracting(Decision::allowed)
        .containsExactly(true, false);
    assertThat(client.remaining()).isEqualTo(10);
  }

  @Everywhere
  void aLimitAboveTheAlgorithmsLargestCannotBeCharged(Client client) {
    long largest = client.keyspace().algorithm().maxLimit();
    assertThat(client.withLimit(largest).take(largest - 1).remaining()).isOne();
    assertThatIllegalArgumentException().isThrownBy(() -> client.withLimit(largest + 1).charge(1));
  }
}
