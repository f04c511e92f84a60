package dev.ratelimit.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** How the store shares the application's pool. */
class SqlConnectionTest {

  @Test
  void itDecidesOnItsOwnThreadsWhileTheApplicationHasUsedUpThePool() throws SQLException {
    var instance = SqlInstance.on(SqlDatabase.POSTGRESQL);
    instance.pool.setAutoCommit(false);
    instance.pool.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
    try (instance) {
      instance.start();
      try (Connection one = instance.pool.getConnection();
          Connection two = instance.pool.getConnection()) {
        Poll.until(
            "the pool is used up",
            () -> instance.pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 1);
        assertThat(one).isNotSameAs(two);

        assertThat(instance.client("alice").takeAll()).isEqualTo(10);
      }

      int borrowed = instance.spy.borrowed.get();
      Poll.until(
          "it has changed its connection",
          () -> instance.spy.borrowed.get() > borrowed && instance.spy.held.get() == 1);
      assertThat(instance.client("alice").remaining()).isZero();
      instance.store().clear();
      instance.store().close();
      Poll.until("it has given all back", () -> instance.spy.held.get() == 0);
      assertThat(instance.spy.mostHeld).hasValue(2);
      assertThat(instance.spy.threads)
          .allMatch(thread -> thread.getName().startsWith("ratelimit-jdbc"));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aConnectionGoesBackAsItCame(SqlDatabase database) throws SQLException {
    boolean postgres = database == SqlDatabase.POSTGRESQL;
    try (Connection connection = DriverManager.getConnection(SharedDatabase.of(database).url())) {
      var source = new SingleConnectionDataSource(connection, true);
      var jdbc = new JdbcTemplate(source);
      jdbc.execute(postgres ? "SET synchronous_commit = off" : "SET wait_timeout = 1234");
      connection.setAutoCommit(false);
      String settings =
          postgres
              ? "SHOW ALL"
              : "SHOW SESSION VARIABLES WHERE Variable_name RLIKE 'timeout|isolation|commit'";
      List<Map<String, Object>> before = jdbc.queryForList(settings);
      String table = SqlInstance.newTable();

      Session session = Session.open(source, new Timeouts(10, 20, 30));
      UsageTable.prepare(session, table);
      var usage = new UsageTable(session, table);
      UsageTable.Snapshot snapshot = usage.lockAndRead(List.of("a"), List.of("a"));
      if (postgres) {
        assertThat(jdbc.queryForObject("SHOW synchronous_commit", String.class)).isEqualTo("on");
      } else {
        assertThat(
                jdbc.queryForList(
                    "SELECT trx_isolation_level FROM information_schema.innodb_trx WHERE trx_mysql_thread_id = CONNECTION_ID()",
                    String.class))
            .containsExactly("READ COMMITTED");
      }
      usage.commit(snapshot, List.of(new Dialect.Row("a", 1, new byte[] {1})));
      usage.lockAndRead(List.of("a"), List.of("a"));
      assertThat(session.recover()).isTrue();
      session.close();

      assertThat(jdbc.queryForList(settings)).isEqualTo(before);
      assertThat(connection.getAutoCommit()).isFalse();
      assertThat(connection.getNetworkTimeout()).isZero();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aConnectionThatIsCutWhileIdleIsNoOutage(SqlDatabase database) {
    boolean postgres = database == SqlDatabase.POSTGRESQL;
    try (var instance = SqlInstance.on(database).withoutSweeps().start()) {
      instance.client("alice").take(1);
      instance.inSession(
          session -> {
            Long id =
                session
                    .jdbc()
                    .queryForObject(
                        postgres ? "SELECT pg_backend_pid()" : "SELECT CONNECTION_ID()",
                        Long.class);
            return SharedDatabase.of(database)
                .execute(
                    postgres ? "SELECT pg_terminate_backend(" + id + ", 20000)" : "KILL " + id);
          });

      assertThat(instance.client("alice").take(1).remaining()).isEqualTo(8);
    }
  }

  @Test
  void otherDriverSettingsWork() {
    String url = SharedDatabase.of(SqlDatabase.MARIADB).url();
    String postgres = SharedDatabase.of(SqlDatabase.POSTGRESQL).url();
    for (String other :
        List.of(
            url + "&useServerPrepStmts=true",
            url.replace("jdbc:mariadb", "jdbc:mysql"),
            postgres + "&preferQueryMode=simple")) {
      try (var instance = new SqlInstance(other, SqlInstance.newTable()).start()) {
        assertThat(instance.client("alice").takeAll()).as(other).isEqualTo(10);
        instance.store().clear();
        assertThat(instance.client("alice").remaining()).as(other).isEqualTo(10);
      }
    }
  }
}
