package dev.ratelimit.algorithm;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.FIXED_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_COUNTER;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.TOKEN_BUCKET;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.store.AllStores;
import dev.ratelimit.store.Client;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An overrun is paid for at the rule's rate, here 1,000 a minute. */
class DebtTest extends AllStores {

  private static final Quota QUOTA = Quota.of(1000, MINUTE);
  private static final List<Algorithm> RATES =
      List.of(
          SLIDING_WINDOW, SLIDING_WINDOW_LOG, SLIDING_WINDOW_COUNTER, FIXED_WINDOW, TOKEN_BUCKET);

  @ParameterizedTest
  @EnumSource
  void fifteenTimesTheLimitTakesFifteenWindowsToPay(Kind kind) {
    for (Algorithm algorithm : RATES) {
      Client client = client(kind, algorithm, QUOTA);
      for (int call = 0; call < 10; call++) {
        assertThat(client.take(100).allowed()).isTrue();
      }
      for (int call = 0; call < 10; call++) {
        client.force(1400);
      }
      // The counter's own count takes a second window to fade.
      long minutes = algorithm == SLIDING_WINDOW_COUNTER ? 16 : 15;
      assertThat(client.check(1000).waitMillis())
          .as(algorithm.toString())
          .isBetween(minutes * MINUTE - 100, minutes * MINUTE);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aClientThatAlwaysUnderestimatesGetsTheRateAndNoMore(Kind kind) {
    for (Algorithm algorithm : RATES) {
      Client client = client(kind, algorithm, QUOTA);
      long spent = 0;
      for (at(0); clock.millis() < START + 60 * MINUTE; ) {
        Decision estimate = client.take(10);
        if (estimate.allowed()) {
          client.force(2490);
          spent += 2500;
        }
        advance(estimate.retryAfter().toMillis());
      }
      assertThat(spent).as(algorithm.toString()).isBetween(40_000L, 60_000L + 1000 + 2500);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSmallOverrunCostsOnlyItsOwnPermits(Kind kind) {
    Client client = client(kind, SLIDING_WINDOW, QUOTA);
    client.take(999);
    at(59_000);
    client.force(3);
    assertThat(client.take(1).retryAfter()).hasSeconds(1);
    at(MINUTE);
    assertThat(client.remaining()).isEqualTo(997);
    at(2 * MINUTE);
    assertThat(client.remaining()).isEqualTo(1000);
  }

  @ParameterizedTest
  @EnumSource
  void anotherCallsRefundPaysOffDebt(Kind kind) {
    for (Algorithm algorithm : RATES) {
      Client overrunFirst = client(kind, algorithm, QUOTA);
      Decision estimate = overrunFirst.take(900);
      overrunFirst.force(700);
      overrunFirst.refund(800, estimate);

      Client refundFirst = client(kind, algorithm, QUOTA);
      refundFirst.refund(800, refundFirst.take(900));
      refundFirst.force(700);

      assertThat(overrunFirst.check(1)).as(algorithm.toString()).isEqualTo(refundFirst.check(1));
      assertThat(overrunFirst.remaining()).isEqualTo(200);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aLoweredLimitIsNoDebt(Kind kind) {
    Client client = client(kind, FIXED_WINDOW, QUOTA);
    client.take(1000);
    assertThat(client.withLimit(10).take(10).retryAfter()).hasMinutes(1);
  }
}
