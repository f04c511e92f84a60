package dev.ratelimit.internal.store.jdbc;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.springframework.jdbc.core.JdbcOperations;

/**
 * MySQL: five round trips for a transaction, since its driver sends one statement at a time. It has
 * no settings for one transaction alone, so the statement that commits puts the session's back.
 */
class MySqlDialect implements Dialect {

  /** Turning autocommit on is a commit. */
  private static final String SET =
      "SET wait_timeout = ?, innodb_lock_wait_timeout = ?, autocommit = ";

  private final Timeouts timeouts;
  private final long usualIdleTimeout;
  private final long usualLockTimeout;

  MySqlDialect(JdbcOperations jdbc, Timeouts timeouts) {
    this.timeouts = timeouts;
    long[] usual =
        Objects.requireNonNull(
            jdbc.queryForObject(
                "SELECT @@wait_timeout, @@innodb_lock_wait_timeout",
                (row, number) -> new long[] {row.getLong(1), row.getLong(2)}));
    usualIdleTimeout = usual[0];
    usualLockTimeout = usual[1];
  }

  @Override
  public String name() {
    return "mysql";
  }

  @Override
  public String quote(String identifier) {
    return '`' + identifier + '`';
  }

  /** From UTC, because a session's time zone repeats an hour each year. */
  @Override
  public String now() {
    return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000";
  }

  @Override
  public List<Sql> begin() {
    return List.of(beginAndSet(", @@transaction_isolation = 'READ-COMMITTED'"));
  }

  final Sql beginAndSet(String more) {
    return Sql.of(SET + "0" + more, timeouts.idle(), timeouts.lock());
  }

  @Override
  public Sql lock(String table, List<String> ids) {
    return new Sql(insert(table, "(?, 0, '')", ids.size(), "id = id"), ids);
  }

  @Override
  public Sql isAnyOf(List<String> ids) {
    return new Sql("id IN (" + repeated("?", ids.size()) + ")", ids);
  }

  @Override
  public Sql write(String table, List<Row> rows) {
    List<Object> values = new ArrayList<>(3 * rows.size());
    rows.forEach(row -> Collections.addAll(values, row.id(), row.expiresAt(), row.state()));
    String update = "expires_at = VALUES(expires_at), state = VALUES(state)";
    return new Sql(insert(table, "(?, ?, ?)", rows.size(), update), values);
  }

  private static String insert(String table, String row, int rows, String update) {
    return "INSERT INTO "
        + table
        + " (id, expires_at, state) VALUES "
        + repeated(row, rows)
        + " ON DUPLICATE KEY UPDATE "
        + update;
  }

  private static String repeated(String text, int times) {
    return String.join(", ", Collections.nCopies(times, text));
  }

  @Override
  public Sql delete(String table, Sql condition) {
    return new Sql(
        "DELETE FROM " + table + " WHERE " + condition.text() + " ORDER BY id", condition.values());
  }

  /** A server that wakes from a freeze would otherwise commit what it finds on the socket. */
  @Override
  public Sql commit(long lastHeardAt) {
    return Sql.of(
        SET + "IF(" + now() + " < ?, 'ON', 'too late to commit')",
        usualIdleTimeout,
        usualLockTimeout,
        lastHeardAt + 1000L * timeouts.network());
  }

  /** Rolling back an insert leaves gap locks to those who wait for it, and they can deadlock. */
  @Override
  public Sql release(long lastHeardAt) {
    return commit(lastHeardAt);
  }

  @Override
  public List<Sql> rollBack() {
    return List.of(Sql.of("ROLLBACK"), Sql.of(SET + "1", usualIdleTimeout, usualLockTimeout));
  }

  @Override
  public List<Sql> combine(List<Sql> statements) {
    return statements;
  }
}
