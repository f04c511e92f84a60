package dev.ratelimit.internal.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.springframework.jdbc.core.JdbcOperations;

/** PostgreSQL: two round trips for a transaction, and one statement text for any number of keys. */
final class PostgreSqlDialect implements Dialect {

  /** Plans are made once, and must not scan the table because it was small at the time. */
  private static final String SETTINGS =
      """
      SELECT set_config('idle_in_transaction_session_timeout', ?, true),
        set_config('statement_timeout', ?, true),
        set_config('enable_seqscan', 'off', true),
        set_config('plan_cache_mode', 'force_generic_plan', true),
        CASE current_setting('synchronous_commit')
          WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END""";

  private final List<Sql> begin;
  private final boolean behindPooler;

  PostgreSqlDialect(Connection connection, JdbcOperations jdbc, Timeouts timeouts)
      throws SQLException {
    begin =
        List.of(
            Sql.of("BEGIN ISOLATION LEVEL READ COMMITTED"),
            Sql.of(SETTINGS, timeouts.idle() + "s", timeouts.lock() + "s"));
    // A pooler greets each client with a process id of its own making.
    behindPooler =
        connection.isWrapperFor(PGConnection.class)
            && !Objects.equals(
                connection.unwrap(PGConnection.class).getBackendPID(),
                jdbc.queryForObject("SELECT pg_backend_pid()", Integer.class));
  }

  @Override
  public String name() {
    return "postgresql";
  }

  /** In lower case, as PostgreSQL reads the same name in a migration. */
  @Override
  public String quote(String identifier) {
    return '"' + identifier.toLowerCase(Locale.ROOT) + '"';
  }

  @Override
  public String now() {
    return "floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint";
  }

  @Override
  public List<Sql> begin() {
    return begin;
  }

  /** An update whose condition fails locks the row all the same, and writes no new version. */
  @Override
  public Sql lock(String table, List<String> ids) {
    return Sql.of(
        "INSERT INTO "
            + table
            + " (id, expires_at, state) SELECT unnest(?::varchar[]), 0, ''"
            + " ON CONFLICT (id) DO UPDATE SET expires_at = 0 WHERE false",
        (Object) ids.toArray(String[]::new));
  }

  @Override
  public Sql isAnyOf(List<String> ids) {
    return Sql.of("id = ANY (?::varchar[])", (Object) ids.toArray(String[]::new));
  }

  @Override
  public Sql write(String table, List<Row> rows) {
    return Sql.of(
        "INSERT INTO "
            + table
            + " (id, expires_at, state)"
            + " SELECT * FROM unnest(?::varchar[], ?::bigint[], ?::bytea[]) ON CONFLICT (id)"
            + " DO UPDATE SET expires_at = excluded.expires_at, state = excluded.state",
        rows.stream().map(Row::id).toArray(String[]::new),
        rows.stream().mapToLong(Row::expiresAt).toArray(),
        rows.stream().map(Row::state).toArray(byte[][]::new));
  }

  @Override
  public Sql delete(String table, Sql condition) {
    String locked =
        "SELECT id FROM " + table + " WHERE " + condition.text() + " ORDER BY id FOR UPDATE";
    return new Sql(
        "DELETE FROM " + table + " WHERE id = ANY (ARRAY(" + locked + "))", condition.values());
  }

  /** The server's timers run on while it is suspended, and end a stalled transaction. */
  @Override
  public Sql commit(long lastHeardAt) {
    return Sql.of("COMMIT");
  }

  /** A commit would wait for the disk. */
  @Override
  public Sql release(long lastHeardAt) {
    return Sql.of("ROLLBACK");
  }

  @Override
  public List<Sql> rollBack() {
    return List.of(Sql.of("ROLLBACK"));
  }

  @Override
  public List<Sql> combine(List<Sql> statements) {
    return List.of(Sql.joined("", statements, ""));
  }

  /** A prepared statement belongs to a session, and a pooler may change that at any commit. */
  @Override
  public void configure(Statement statement) throws SQLException {
    if (behindPooler && statement.isWrapperFor(PGStatement.class)) {
      statement.unwrap(PGStatement.class).setPrepareThreshold(0);
    }
  }
}
