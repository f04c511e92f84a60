package dev.ratelimit.internal.store.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.jdbc.core.JdbcOperations;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** A connection borrowed from the application's pool, in autocommit mode, with its dialect. */
final class Session {

  private static final Log log = LogFactory.getLog(Session.class);

  private final Connection connection;
  private final boolean usualAutoCommit;
  private final int usualNetworkTimeout;
  private final Dialect dialect;
  private final JdbcTemplate jdbc;

  private Session(Connection connection, Timeouts timeouts) throws SQLException {
    this.connection = connection;
    usualNetworkTimeout = connection.getNetworkTimeout();
    connection.setNetworkTimeout(Runnable::run, 1000 * timeouts.network());
    usualAutoCommit = connection.getAutoCommit();
    connection.setAutoCommit(true);
    var source = new SingleConnectionDataSource(connection, true);
    Dialect found = dialectOf(connection, new JdbcTemplate(source), timeouts);
    dialect = found;
    jdbc =
        new JdbcTemplate(source) {
          @Override
          protected void applyStatementSettings(Statement statement) throws SQLException {
            found.configure(statement);
          }
        };
  }

  static Session open(DataSource dataSource, Timeouts timeouts) throws SQLException {
    Connection connection = dataSource.getConnection();
    try {
      // Before anything that another database's driver may not support.
      requireKnown(connection.getMetaData().getDatabaseProductName());
      return new Session(connection, timeouts);
    } catch (SQLException | RuntimeException e) {
      JdbcUtils.closeConnection(connection);
      throw e;
    }
  }

  private static void requireKnown(String product) {
    if (!List.of("PostgreSQL", "MySQL", "MariaDB").contains(product)) {
      throw new UnusableDatabaseException(
          "the DataSource leads to " + product,
          "jdbc on PostgreSQL, MySQL or MariaDB; or memory or redis");
    }
  }

  private static Dialect dialectOf(Connection connection, JdbcOperations jdbc, Timeouts timeouts)
      throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    if (database.getDatabaseProductName().equals("PostgreSQL")) {
      return new PostgreSqlDialect(connection, jdbc, timeouts);
    }
    // MySQL's driver calls MariaDB "MySQL".
    return database.getDatabaseProductVersion().contains("MariaDB")
        ? new MariaDbDialect(jdbc, timeouts)
        : new MySqlDialect(jdbc, timeouts);
  }

  /** Runs statements on this connection, each as a transaction of its own. */
  JdbcOperations jdbc() {
    return jdbc;
  }

  /** A table's name, perhaps with its schema, as it is written in a statement. */
  String quote(String table) {
    return Stream.of(table.split("\\.")).map(dialect::quote).collect(Collectors.joining("."));
  }

  /** The database's time, in milliseconds since the epoch. */
  long now() {
    return Objects.requireNonNull(jdbc.queryForObject("SELECT " + dialect.now(), Long.class));
  }

  Dialect dialect() {
    return dialect;
  }

  void run(List<Sql> statements) {
    run(statements, row -> {});
  }

  /** Runs the statements, and hands on the rows of all their results. */
  void run(List<Sql> statements, RowCallbackHandler rows) {
    for (Sql sql : dialect.combine(statements)) {
      jdbc.execute(sql.text(), (PreparedStatement statement) -> execute(statement, sql, rows));
    }
  }

  private static boolean execute(PreparedStatement statement, Sql sql, RowCallbackHandler rows)
      throws SQLException {
    List<?> values = sql.values();
    for (int i = 0; i < values.size(); i++) {
      statement.setObject(i + 1, values.get(i));
    }
    if (!sql.mayGiveRows()) {
      // Before execute(), MySQL's driver would spend a round trip asking if the session may write.
      return statement.executeUpdate() >= 0;
    }
    for (boolean hasRows = statement.execute();
        hasRows || statement.getUpdateCount() != -1;
        hasRows = statement.getMoreResults()) {
      ResultSet result = hasRows ? statement.getResultSet() : null;
      while (result != null && result.next()) {
        rows.processRow(result);
      }
    }
    return true;
  }

  /** Ends what a failure has left open. If that fails too, it drops the connection: false. */
  boolean recover() {
    try {
      run(dialect.rollBack());
      return true;
    } catch (RuntimeException broken) {
      try {
        connection.abort(Runnable::run);
      } catch (SQLException | RuntimeException e) {
        log.debug("The connection was closed already", e);
      }
      JdbcUtils.closeConnection(connection);
      return false;
    }
  }

  /** Gives the connection back as it came. */
  void close() {
    try {
      connection.setAutoCommit(usualAutoCommit);
      connection.setNetworkTimeout(Runnable::run, usualNetworkTimeout);
    } catch (SQLException e) {
      log.debug("The connection goes back to its pool broken", e);
    } finally {
      JdbcUtils.closeConnection(connection);
    }
  }
}
