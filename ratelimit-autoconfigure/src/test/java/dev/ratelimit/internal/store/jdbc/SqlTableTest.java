package dev.ratelimit.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Client;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import dev.ratelimit.testsupport.SqlServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Creating the table, and keeping it small. */
class SqlTableTest {

  private static final Instant LONG_AGO = Instant.parse("2020-01-01T00:00:00Z");

  @ParameterizedTest
  @EnumSource
  void withoutTheRightToCreateItStartUpGivesTheDdlThatThenWorks(SqlDatabase database) {
    SqlServer server = SharedDatabase.of(database);
    String table = SqlInstance.newTable();
    String user = table.substring(0, 12);
    String account = database == SqlDatabase.POSTGRESQL ? user : user + "@'%'";
    server.execute("CREATE USER " + account);
    if (database == SqlDatabase.MARIADB) {
      server.execute("GRANT SELECT ON limits.* TO " + account);
      server.execute("DROP USER IF EXISTS ''@localhost");
    }
    try (var instance = new SqlInstance(server.url(user), table)) {
      var refusal = assertThrows(UnusableDatabaseException.class, instance::start);
      assertThat(refusal.problem()).contains(table, "cannot be read or created", "denied");

      server.execute(refusal.accepted().split("\n\n", -1)[1]);
      server.execute("GRANT SELECT, INSERT, UPDATE ON " + table + " TO " + account);
      assertThatThrownBy(instance::start)
          .hasMessageContaining("cannot be used")
          .hasMessageContaining("DELETE");

      server.execute("GRANT DELETE ON " + table + " TO " + account);
      assertThat(instance.start().client("alice").takeAll()).isEqualTo(10);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aNameMayHaveASchemaAndBeAReservedWord(SqlDatabase database) {
    SqlServer server = SharedDatabase.of(database);
    String schema = SqlInstance.newTable();
    server.execute("CREATE SCHEMA " + schema);
    try (var instance = new SqlInstance(server.url(), schema + ".Limit").start()) {
      assertThat(instance.client("'); DROP TABLE x; --").takeAll()).isEqualTo(10);
      assertThat(server.execute("SELECT id FROM " + schema + ".Limit WHERE expires_at > 0"))
          .singleElement()
          .asString()
          .matches("1[\\w-]{26}");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTableOfAnotherShapeStopsStartUp(SqlDatabase database) {
    try (var instance = SqlInstance.on(database)) {
      SharedDatabase.of(database).execute("CREATE TABLE " + instance.table + " (id int)");

      assertThatThrownBy(instance::start)
          .isInstanceOf(UnusableDatabaseException.class)
          .hasMessageContaining("expires_at")
          .hasMessageContaining("CREATE TABLE");
    }
  }

  @ParameterizedTest
  @EnumSource
  void applicationsInOneTableAreApart(SqlDatabase database) {
    try (var shop = SqlInstance.on(database).start();
        var blog =
            new SqlInstance(SharedDatabase.of(database).url(), shop.table)
                .keyPrefix("blog")
                .start()) {
      blog.client("0").take(4);
      chargeEach(1200, i -> shop.client("" + i));
      assertThat(shop.client("0").remaining()).isEqualTo(9);

      shop.store().clear();

      assertThat(shop.rows()).isBetween(1L, 2L);
      assertThat(blog.client("0").remaining()).isEqualTo(6);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFloodOfNewKeysLeavesItBoundedAndLiveRowsAlone(SqlDatabase database) {
    var clock = new SettableClock();
    clock.set(LONG_AGO);
    try (var instance = SqlInstance.on(database).clock(clock).start()) {
      instance.client("alice").take(4);

      for (int second = 0; second < 20; second++) {
        chargeEach(
            500,
            i -> Client.of(instance.store(), BuiltInAlgorithm.TOKEN_BUCKET, Quota.of(1, 1000)));
        assertThat(instance.rows()).isBetween(501L, 2000L);
        clock.advance(Duration.ofSeconds(1));
      }

      Poll.until("only the live row is left", () -> instance.rows() == 1);
      assertThat(instance.client("alice").remaining()).isEqualTo(6);
    }
  }

  @Test
  void aClockThatRunsAheadSweepsNoLiveRows() {
    try (var instance = SqlInstance.on(SqlDatabase.POSTGRESQL).start();
        var ahead =
            new SqlInstance(SharedDatabase.of(SqlDatabase.POSTGRESQL).url(), instance.table)
                .clock(() -> 1L << 45)
                .start()) {
      instance.client("alice").take(4);

      chargeEach(1000, i -> ahead.client("" + i));

      assertThat(ahead.rows()).isGreaterThan(1000);
      assertThat(instance.client("alice").remaining()).isEqualTo(6);
    }
  }

  private static void chargeEach(int clients, IntFunction<Client> clientOf) {
    IntStream.range(0, clients)
        .mapToObj(clientOf)
        .map(client -> client.store().acquire(List.of(client.charge(1))))
        .toList()
        .forEach(CompletableFuture::join);
  }
}
