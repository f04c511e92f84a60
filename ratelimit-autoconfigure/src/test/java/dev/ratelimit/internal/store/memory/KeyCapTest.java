package dev.ratelimit.internal.store.memory;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.TOKEN_BUCKET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Client;
import dev.ratelimit.store.TestStores;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The memory store at its cap of keys. */
class KeyCapTest {

  private static final int CAP = 1000;
  private static final long HOUR = 3_600_000;

  private final SettableClock clock = new SettableClock(Instant.parse("2026-01-01T00:00:00Z"));
  private final MemoryStore store = TestStores.memory(clock, CAP);

  @AfterEach
  void close() {
    store.close();
  }

  private Client client(BuiltInAlgorithm algorithm, long limit) {
    return Client.of(store, algorithm, Client.quota(limit, HOUR)).withKey("A");
  }

  private static void addKeys(Client client, String prefix, int count) {
    IntStream.range(0, count).forEach(i -> client.withKey(prefix + i).take(1));
  }

  /** The newcomers take one permit, or their whole limit, or go on until they are refused too. */
  @ParameterizedTest
  @CsvSource({"5, 1", "1, 1", "1, 2", "2, 3"})
  void anExhaustedClientThatKeepsCallingStaysRefusedInAFlood(int limit, int callsOfEach) {
    Client exhausted = client(SLIDING_WINDOW, limit);
    exhausted.takeAll();
    for (int key = 0; key < 100_000; key++) {
      Client newcomer = exhausted.withKey("new-" + key);
      for (int call = 0; call < callsOfEach; call++) {
        assertEquals(call < limit, newcomer.take(1).allowed());
      }
      assertTrue(store.size() <= CAP);
      if (key % 100 == 0) {
        assertFalse(exhausted.take(1).allowed());
      }
    }
    assertThat(store.size()).isEqualTo(CAP);
    assertThat(exhausted.withKey("last").takeAll()).isEqualTo(limit);
  }

  @Test
  void aNewcomerIsStillLimitedAmongRefusedKeys() {
    Client newcomer = client(SLIDING_WINDOW, 50);
    int admitted = 0;
    for (int key = 0; key < 20 * CAP; key++) {
      newcomer.withKey("new-" + key).withLimit(1).takeAll();
      admitted += key > CAP && key % 100 == 0 && newcomer.take(1).allowed() ? 1 : 0;
    }
    assertThat(admitted).isEqualTo(50);
  }

  @Test
  void aQuietExhaustedClientOutlastsLightUsers() {
    Client exhausted = client(TOKEN_BUCKET, 5);
    exhausted.take(5);
    addKeys(exhausted, "new-", 20 * CAP);
    assertThat(exhausted.remaining()).isZero();
  }

  @Test
  void requestsThatTakeNothingDisplaceNoKey() {
    Client user = client(SLIDING_WINDOW, 5);
    Client address = client(TOKEN_BUCKET, 1);
    address.take(1);
    addKeys(user, "user-", CAP - 1);

    for (int key = 0; key < 10 * CAP; key++) {
      Client invented = user.withKey("invented-" + key);
      assertFalse(
          store.acquire(List.of(invented.charge(1), address.charge(1))).join().get(1).allowed());
      invented.take(0);
      invented.take(6);
      invented.check(1);
    }

    assertThat(IntStream.range(0, CAP - 1))
        .allMatch(i -> user.withKey("user-" + i).remaining() == 4);
  }

  @Test
  void aFloodDoesNotResetTheGlobalKeyThatCountsIt() {
    Client global = client(TOKEN_BUCKET, 10 * CAP);
    Client user = client(SLIDING_WINDOW, 1);
    long admitted =
        IntStream.range(0, 20 * CAP)
            .mapToObj(i -> List.of(global.charge(1), user.withKey("new-" + i).charge(1)))
            .filter(charges -> store.acquire(charges).join().stream().allMatch(Decision::allowed))
            .count();
    assertThat(admitted).isEqualTo(10 * CAP);
    assertThat(store.size()).isEqualTo(CAP);
  }

  @Test
  void largeStatesCountForMoreAndGiveTheirRoomBack() {
    Client log = client(SLIDING_WINDOW_LOG, 100_000);
    addKeys(log, "old-", CAP);
    for (int entry = 0; entry < 100_000; entry++) {
      clock.advance(Duration.ofMillis(1));
      assertTrue(log.take(1).allowed());
    }
    assertThat(log.take(1).allowed()).isFalse();
    assertThat(store.size()).isEqualTo(CAP * 3 / 4);

    log.reset();
    addKeys(log, "new-", CAP);
    assertThat(store.size()).isEqualTo(CAP);
  }

  @ParameterizedTest
  @EnumSource
  void aSweepDropsAKeyOnceItHasRecovered(BuiltInAlgorithm algorithm) {
    clock.advance(client(algorithm, 5).take(3).resetAfter().minusMillis(1));
    store.sweep();
    assertThat(store.size()).isOne();
    clock.advance(Duration.ofMillis(1));
    store.sweep();
    assertThat(store.size()).isZero();
  }

  @Test
  void aCapBelowTheNumberOfRulesStillLimits() {
    try (MemoryStore tiny = TestStores.memory(clock, 1)) {
      Client one = Client.of(tiny, SLIDING_WINDOW, Quota.of(1, HOUR));
      var charges = List.of(one.charge(1), one.withKey("other").charge(1));
      assertThat(tiny.acquire(charges).join()).allMatch(Decision::allowed);
      assertThat(tiny.acquire(charges).join()).noneMatch(Decision::allowed);
    }
  }
}
