package dev.ratelimit.internal.store.memory;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.CONCURRENCY;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Client;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.TestStores;
import dev.ratelimit.test.SettableClock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a flood of new keys on one rule does to the others in a full memory store. */
class FloodedRuleTest {

  private static final int CAP = 1000;
  private static final int FLOOD = 20 * CAP;

  private final SettableClock clock = new SettableClock(Instant.parse("2026-01-01T00:00:00Z"));
  private final MemoryStore store = TestStores.memory(clock, CAP);

  @AfterEach
  void close() {
    store.close();
  }

  private Client rule(String name, Algorithm algorithm, long limit) {
    Quota quota = Quota.of(limit, 3_600_000);
    return new Client(store, new Keyspace(name, algorithm), "", quota);
  }

  /** So many new keys of a rule, which each ask for the same costs. */
  private static List<Client> arrive(Client rule, String prefix, int keys, long... costs) {
    List<Client> clients =
        IntStream.range(0, keys).mapToObj(i -> rule.withKey(prefix + i)).toList();
    for (Client client : clients) {
      for (long cost : costs) {
        client.take(cost);
      }
    }
    return clients;
  }

  /** The flood's keys are light, have used their last permit, or are refused. */
  @ParameterizedTest
  @CsvSource({"200, 100, 0", "200, 1, 0", "200, 1, 1", "990, 100, 0", "990, 1, 1"})
  void noLockOutIsLifted(int lockOuts, long floodLimit, long secondCost) {
    Client login = rule("login", SLIDING_WINDOW, 5);
    List<Client> refused = arrive(login, "refused-", lockOuts / 2, 5, 1);
    List<Client> spent = arrive(login, "spent-", lockOuts / 2, 5);

    Client api = rule("api", SLIDING_WINDOW, floodLimit);
    arrive(api, "invented-", FLOOD, 1, secondCost);

    assertThat(refused).allMatch(client -> client.remaining() == 0);
    assertThat(spent).allMatch(client -> client.remaining() == 0);
    assertThat(api.withKey("newcomer").takeAll()).isEqualTo(floodLimit);
    assertThat(store.size()).isLessThanOrEqualTo(lockOuts < CAP / 2 ? CAP : CAP * 3 / 2);
  }

  @Test
  void aKeyThatCannotAffordItsUsualCostIsAsGoodAsLockedOut() {
    List<Client> spent = arrive(rule("tokens", SLIDING_WINDOW, 1000), "spent-", 900, 600);
    arrive(rule("api", SLIDING_WINDOW, 100), "invented-", FLOOD, 1);
    assertThat(spent).allMatch(client -> client.remaining() == 400);
  }

  @Test
  void noPermitInFlightIsForgotten() {
    List<Client> streams = arrive(rule("streams", CONCURRENCY, 100), "stream-", 400, 1);
    arrive(rule("api", SLIDING_WINDOW, 100), "invented-", FLOOD, 1);
    assertThat(streams).allMatch(client -> client.remaining() == 99);
  }

  @Test
  void noCalendarQuotaIsForgotten() {
    var month = new CalendarWindow(CalendarWindow.Period.MONTH, ZoneOffset.UTC);
    List<Client> customers = arrive(rule("monthly", month, 100), "customer-", 900, 1);
    arrive(rule("api", SLIDING_WINDOW, 100), "invented-", FLOOD, 1);
    assertThat(customers).allMatch(client -> client.remaining() == 99);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 100})
  void aRuleStillCountsOnceAnotherHasFilledTheStore(long floodLimit) {
    Client api = rule("api", SLIDING_WINDOW, floodLimit);
    arrive(api, "invented-", FLOOD, 1);
    List<Client> guessers = arrive(rule("login", SLIDING_WINDOW, 5), "guesser-", 200, 1);
    arrive(api, "more-", FLOOD, 1);

    assertThat(guessers).allMatch(client -> client.remaining() == 4);
    assertThat(store.size()).isEqualTo(floodLimit == 1 ? CAP + 200 : CAP);
  }

  @Test
  void floodsOnManyRulesStayWithinTwiceTheCap() {
    for (int rule = 0; rule < 30; rule++) {
      Client flooded = rule("rule-" + rule, SLIDING_WINDOW, 1);
      arrive(flooded, "invented-", 2 * CAP, 1);
      assertThat(flooded.withKey("newcomer").takeAll()).isOne();
    }
    assertThat(store.size()).isLessThanOrEqualTo(2 * CAP + 30);
  }

  @Test
  void lockOutsOutlastAFloodOnTheirOwnRule() {
    Client login = rule("login", SLIDING_WINDOW, 5);
    List<Client> spent = arrive(login, "10.0.0.", 500, 5);
    arrive(login, "172.16.0.", FLOOD, 1);
    assertThat(spent).allMatch(client -> client.remaining() == 0);
  }
}
