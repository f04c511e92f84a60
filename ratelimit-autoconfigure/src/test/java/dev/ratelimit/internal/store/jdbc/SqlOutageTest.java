package dev.ratelimit.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.store.StoreFailure;
import dev.ratelimit.store.Client;
import dev.ratelimit.testsupport.DatabaseProcess;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A real server is frozen and killed. The steps share one server, as it takes a while to start. */
class SqlOutageTest {

  @ParameterizedTest
  @EnumSource
  void theStoreOutlivesItsDatabase(SqlDatabase database) {
    var clock = new InterruptingClock();
    try (DatabaseProcess server = DatabaseProcess.start(database);
        var instance =
            new SqlInstance(server.url(), "limits")
                .timeout(Duration.ofSeconds(1))
                .clock(clock)
                .withoutSweeps()) {
      server.kill();
      instance.start();
      Client client = instance.client("alice");
      assertUndecided(client);
      server.restart();
      awaitRecovery(instance);
      Decision admission = client.take(3);
      assertThat(admission.remaining()).as("after starting without a database").isEqualTo(7);

      server.kill();
      assertUndecided(client);
      assertThatThrownBy(() -> client.refund(1, admission)).hasCauseInstanceOf(StoreFailure.class);
      server.restart();
      awaitRecovery(instance);
      assertThat(client.remaining())
          .as("a charge survives a kill, and a refund waits")
          .isEqualTo(8);

      server.freeze();
      assertUndecided(client);
      server.thaw();
      awaitRecovery(instance);
      Poll.until("a charge that came too late has been given back", () -> client.remaining() == 8);

      instance.spy.failures.clear();
      clock.inNextTransaction(server::freeze);
      assertUndecided(client);
      Poll.until("the store has given its commit up", () -> !instance.spy.failures.isEmpty());
      server.thaw();
      awaitRecovery(instance);
      assertThat(client.take(1).remaining())
          .as("a commit that lay in a frozen server")
          .isEqualTo(7);

      server.execute("DROP TABLE limits");
      assertThat(client.take(1).remaining()).as("after losing the table").isEqualTo(9);
      assertThat(instance.spy.mostHeld.get()).isLessThanOrEqualTo(2);
    }
  }

  private static void assertUndecided(Client client) {
    assertThat(client.store().acquire(List.of(client.charge(2))))
        .failsWithin(SqlInstance.PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(StoreFailure.class);
  }

  private static void awaitRecovery(SqlInstance instance) {
    Poll.until("the store is back", instance.health::isUp);
  }
}
