package dev.ratelimit.internal.store.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.jdbc.core.RowMapper;

/**
 * The table of usage, one row for each key. A transaction locks its rows in the order of their ids,
 * inserting those that are missing, so instances cannot deadlock and a key's first use is exact.
 */
final class UsageTable {

  /** The saved states of the keys that have one, and the database's time once they were locked. */
  static final class Snapshot {
    final Map<String, byte[]> states = new HashMap<>();
    long time;
  }

  /** The rows after one id and up to another, and the database's time when they were counted. */
  record Page(String afterId, String lastId, int rows, int expired, long time) {}

  private final Session session;
  private final Dialect dialect;
  private final String table;

  UsageTable(Session session, String table) {
    this.session = session;
    this.table = session.quote(table);
    dialect = session.dialect();
  }

  static void prepare(Session session, String table) {
    Tables.prepare(session, table, "ratelimit_usage", List.of("id", "expires_at", "state"));
  }

  /** Begins a transaction. The ids to lock are sorted, and are among those to read. */
  Snapshot lockAndRead(List<String> toLock, List<String> toRead) {
    List<Sql> statements = new ArrayList<>(dialect.begin());
    if (!toLock.isEmpty()) {
      statements.add(dialect.lock(table, toLock));
    }
    Sql wanted = dialect.isAnyOf(toRead);
    statements.add(
        new Sql(
            "SELECT id, state, 0 FROM "
                + table
                + " WHERE "
                + wanted.text()
                + " UNION ALL SELECT NULL, NULL, "
                + dialect.now(),
            wanted.values()));
    var snapshot = new Snapshot();
    session.run(statements, row -> read(row, snapshot));
    return snapshot;
  }

  private static void read(ResultSet row, Snapshot snapshot) throws SQLException {
    if (row.getMetaData().getColumnCount() != 3) {
      return; // the result of the transaction's settings
    }
    String id = row.getString(1);
    if (id == null) {
      snapshot.time = row.getLong(3);
    } else {
      byte[] state = row.getBytes(2);
      if (state.length > 0) {
        snapshot.states.put(id, state);
      }
    }
  }

  /** Ends the transaction. Once this returns, the rows are on the database's disk. */
  void commit(Snapshot snapshot, List<Dialect.Row> changed) {
    session.run(
        changed.isEmpty()
            ? List.of(dialect.release(snapshot.time))
            : List.of(dialect.write(table, changed), dialect.commit(snapshot.time)));
  }

  /** The next rows between two ids. They count as expired by the given time and the database's. */
  Page page(String after, String before, int rows, long time) {
    String sql =
        """
        SELECT MAX(id), COUNT(*), COUNT(CASE WHEN expires_at <= LEAST(?, (SELECT %s)) THEN 1 END), %1$s
        FROM (SELECT id, expires_at FROM %s WHERE id > ? AND id < ? ORDER BY id LIMIT %s) next_rows"""
            .formatted(dialect.now(), table, rows);
    RowMapper<Page> page =
        (row, number) ->
            new Page(
                after,
                Objects.requireNonNullElse(row.getString(1), after),
                row.getInt(2),
                row.getInt(3),
                row.getLong(4));
    return Objects.requireNonNull(session.jdbc().queryForObject(sql, page, time, after, before));
  }

  /** Deletes those of the page's rows that expire by the given time. */
  void delete(Page page, long time) {
    List<Sql> statements = new ArrayList<>(dialect.begin());
    statements.add(
        dialect.delete(
            table,
            Sql.of("id > ? AND id <= ? AND expires_at <= ?", page.afterId(), page.lastId(), time)));
    statements.add(dialect.commit(page.time()));
    session.run(statements);
  }
}
