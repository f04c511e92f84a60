package dev.ratelimit.algorithm;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.FIXED_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.LEAKY_BUCKET;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_COUNTER;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.TOKEN_BUCKET;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.store.AllStores;
import dev.ratelimit.store.Client;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each algorithm's own promise. A row is: time, cost, answer, its delay or wait, and remaining. */
class PromisesTest extends AllStores {

  private void play(Client client, String table) {
    for (String row : table.lines().map(String::strip).toList()) {
      String[] cells = row.split(" +", 3);
      at(Long.parseLong(cells[0]));
      Decision decision = client.take(Long.parseLong(cells[1]));
      String verdict = decision.allowed() ? "admit" : "refuse";
      assertThat(verdict + " " + decision.waitMillis() + " " + decision.remaining())
          .as(row)
          .isEqualTo(cells[2].replaceAll(" +", " "));
    }
  }

  @ParameterizedTest
  @EnumSource
  void theLogReturnsEachPermitExactlyOneWindowLater(Kind kind) {
    play(
        client(kind, SLIDING_WINDOW_LOG, Quota.of(100, MINUTE)),
        """
        0      40  admit   0      60
        1      50  admit   0      10
        30000  10  admit   0      0
        59999  1   refuse  1      0
        60000  41  refuse  1      40
        60000  40  admit   0      0
        60001  51  refuse  29999  50
        90000  60  admit   0      0
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theSlidingWindowIsExactUpTo32(Kind kind) {
    play(
        client(kind, SLIDING_WINDOW, Quota.of(32, 32_000)),
        """
        0      16  admit   0    16
        999    16  admit   0    0
        31999  1   refuse  1    0
        32000  17  refuse  999  16
        """);
  }

  @ParameterizedTest
  @EnumSource
  void above32CloseRequestsShareTheLatestTime(Kind kind) {
    play(
        client(kind, SLIDING_WINDOW, Quota.of(33, 32_000)),
        """
        0      16  admit   0    17
        999    16  admit   0    1
        1000   1   admit   0    0
        32000  1   refuse  999  0
        32999  33  refuse  1    32
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theCounterWeighsThePreviousWindowAndRoundsDown(Kind kind) {
    // At 80 s the estimate is first 8 * 2/3 + 3 = 8.33. It is below 10 again just after 82.5 s.
    play(
        client(kind, SLIDING_WINDOW_COUNTER, Quota.of(10, MINUTE)),
        """
        30000   8   admit   0     2
        80000   3   admit   0     2
        80000   1   admit   0     1
        80000   1   admit   0     0
        80000   1   refuse  2501  0
        82501   1   admit   0     0
        180000  10  admit   0     0
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theFixedWindowAdmitsTwiceTheLimitAcrossABoundary(Kind kind) {
    play(
        client(kind, FIXED_WINDOW, Quota.of(10, MINUTE)),
        """
        59999  10  admit   0      0
        59999  1   refuse  1      0
        60000  10  admit   0      0
        60000  1   refuse  60000  0
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theTokenBucketStartsWithItsBurstAndRefillsSmoothly(Kind kind) {
    play(
        client(kind, TOKEN_BUCKET, new Quota(3, 1000, 5, 0)),
        """
        0      5  admit   0    0
        0      1  refuse  334  0
        334    1  admit   0    0
        334    1  refuse  333  0
        1000   2  admit   0    0
        99000  1  admit   0    4
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theTokenBucketDoesNotDrift(Kind kind) {
    Client client = client(kind, TOKEN_BUCKET, Quota.of(7, 1000));
    client.take(7);
    for (int permit = 0; permit < 7 * 20; permit++) {
      advance(client.take(1).retryAfter().toMillis());
      assertThat(client.take(1).allowed()).isTrue();
    }
    assertThat(clock.millis() - START).isEqualTo(20_000);
  }

  @ParameterizedTest
  @EnumSource
  void aBillionIn366DaysIsExact(Kind kind) {
    play(
        client(kind, TOKEN_BUCKET, Quota.of(Quota.MAX_PERMITS, Quota.MAX_WINDOW_MILLIS)),
        """
        0            1000000000  admit   0   0
        0            1           refuse  32  0
        15811199999  500000000   refuse  1   499999999
        15811200000  500000000   admit   0   0
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theLeakyBucketPacesAndRefusesWhenItsQueueIsFull(Kind kind) {
    play(
        client(kind, LEAKY_BUCKET, new Quota(3, 1000, 4, 5000)),
        """
        0     1  admit   0     3
        0     1  admit   334   2
        0     1  admit   667   1
        100   1  admit   900   0
        100   1  refuse  234   0
        334   1  admit   1000  0
        9000  2  admit   0     2
        9000  1  admit   667   1
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theLeakyBucketRefusesWhatWouldWaitTooLong(Kind kind) {
    play(
        client(kind, LEAKY_BUCKET, new Quota(1, 1000, 100, 2000)),
        """
        0     1  admit   0     2
        0     1  admit   1000  1
        0     1  admit   2000  0
        0     1  refuse  1000  0
        1000  1  admit   2000  0
        """);
  }

  @ParameterizedTest
  @EnumSource
  void theLeakyBucketTakesBackOnlyItsLastSlot(Kind kind) {
    Client client = client(kind, LEAKY_BUCKET, new Quota(1, 1000, 10, 5000));
    client.take(1);
    Decision second = client.take(1);
    Decision third = client.take(1);
    client.refund(1, second);
    assertThat(client.check(1).delay()).hasMillis(3000);
    client.refund(1, third);
    assertThat(client.check(1).delay()).hasMillis(2000);
  }

  @ParameterizedTest
  @EnumSource
  void aDrainedLeakyBucketForgetsItsFormerPace(Kind kind) {
    Client client = client(kind, LEAKY_BUCKET, new Quota(1000, 10_000, 1000, 2000));
    client.take(1);
    at(MINUTE);
    assertThat(client.withLimit(10).remaining()).isEqualTo(3);
    assertThat(client.withLimit(10).takeAll()).isEqualTo(3);
  }
}
