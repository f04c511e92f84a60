package dev.ratelimit.store;

import static dev.ratelimit.store.TestStores.command;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.testsupport.Poll;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** On Redis's own clock, a key lives until it has recovered and no longer. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RedisExpiryTest {

  private final TestStores.OnRedis redis = TestStores.redis(null, false);

  @BeforeEach
  void clear() {
    redis.store().clear();
  }

  @AfterAll
  void close() {
    redis.close();
  }

  @ParameterizedTest
  @EnumSource
  void aKeyExpiresWhenItHasRecovered(BuiltInAlgorithm algorithm) {
    Client client = Client.of(redis.store(), algorithm, Client.quota(4, Quota.MAX_WINDOW_MILLIS));
    Decision first = client.take(2);
    assertExpiresOnRecovery(client);
    Decision second = client.take(2);
    assertThat(client.take(1).allowed()).isFalse();
    assertExpiresOnRecovery(client);
    client.refund(2, second);
    assertExpiresOnRecovery(client);
    client.refund(2, first);
    assertThat(redis.keyNames()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aKeyChargedWithAnotherExpiresWhenItHasRecovered(BuiltInAlgorithm algorithm) {
    Client client = Client.of(redis.store(), algorithm, Client.quota(4, Quota.MAX_WINDOW_MILLIS));
    Client other = client.withKey("b");
    redis.store().acquire(List.of(client.charge(2), other.charge(2))).join();
    redis.store().reset(other.charge(0)).join();
    assertExpiresOnRecovery(client);
  }

  @Test
  void aCalendarQuotaExpiresWithThePeriodOfRedissClock() {
    var year = new CalendarWindow(CalendarWindow.Period.YEAR, ZoneId.of("Asia/Tokyo"));
    Client client = Client.of(redis.store(), year, Quota.of(4, year.nominalMillis()));
    Decision first = client.take(2);
    assertThat(first.decidedAt() + first.resetMillis())
        .isEqualTo(year.endOfPeriodAt(first.decidedAt()));
    assertExpiresOnRecovery(client);
  }

  @ParameterizedTest
  @EnumSource
  void aKeyInDebtExpiresWhenThatIsPaid(BuiltInAlgorithm algorithm) {
    Client client = Client.of(redis.store(), algorithm, Client.quota(4, 3_600_000));
    client.force(50);
    assertExpiresOnRecovery(client);
  }

  /** A TTL counts from its command, which a busy Redis may run well after reading the time. */
  private void assertExpiresOnRecovery(Client client) {
    Decision state = client.check(0);
    long expiry = Long.parseLong(command("PEXPIRETIME", redis.keyNames().get(0)).get(0));
    assertThat(expiry - state.decidedAt() - state.resetMillis()).isBetween(0L, 2_000L);
  }

  @ParameterizedTest
  @EnumSource
  void aRequestThatTakesNothingLeavesNoKey(BuiltInAlgorithm algorithm) {
    Client client = Client.of(redis.store(), algorithm, Client.quota(4, 60_000));
    client.take(0);
    client.take(5);
    client.check(1);
    redis.store().acquire(List.of(client.charge(1), client.withKey("b").charge(5))).join();
    assertThat(redis.keyNames()).isEmpty();
  }

  @Test
  void noKeyRemainsAfterAFlood() {
    for (BuiltInAlgorithm algorithm : BuiltInAlgorithm.values()) {
      Client client = Client.of(redis.store(), algorithm, Client.quota(2, 200));
      assertThat(client.takeAll()).isGreaterThanOrEqualTo(2);
    }
    Poll.until("every key has expired", () -> redis.keyNames().isEmpty());
  }
}
