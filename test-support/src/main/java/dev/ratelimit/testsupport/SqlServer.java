package dev.ratelimit.testsupport;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** A database that a test can reach. No user has a password. */
public interface SqlServer {

  SqlDatabase database();

  String host();

  int port();

  /** The administrator's JDBC URL, which needs no further credentials. */
  default String url() {
    return url(database().administrator());
  }

  default String url(String user) {
    return database().url(host(), port(), user);
  }

  /** The administrator's URL by way of a proxy on loopback. */
  default String urlThrough(int proxyPort) {
    return database().url(Ports.LOOPBACK, proxyPort, database().administrator());
  }

  /** Runs one statement on a connection of its own, and gives the first column of its result. */
  default List<String> execute(String sql) {
    try (Connection connection = DriverManager.getConnection(url());
        Statement statement = connection.createStatement()) {
      List<String> values = new ArrayList<>();
      if (statement.execute(sql)) {
        ResultSet rows = statement.getResultSet();
        while (rows.next()) {
          values.add(rows.getString(1));
        }
      }
      return values;
    } catch (SQLException e) {
      throw new IllegalStateException(sql + ": " + e.getMessage(), e);
    }
  }

  default boolean answers() {
    try {
      return execute("SELECT 1").size() == 1;
    } catch (IllegalStateException notYet) {
      return false;
    }
  }
}
