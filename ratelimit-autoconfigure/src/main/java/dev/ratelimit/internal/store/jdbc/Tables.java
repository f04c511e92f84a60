package dev.ratelimit.internal.store.jdbc;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;

/** Makes sure that a table exists and can be used. */
final class Tables {

  private static final Log log = LogFactory.getLog(Tables.class);

  private Tables() {}

  /**
   * Creates the table if it is missing, which needs no right to create one if it is not.
   *
   * @param usualName the table's name in the schema that the jar holds
   * @param columns those that the table must have
   * @throws UnusableDatabaseException with the DDL, if the table or a right is lacking
   */
  static void prepare(Session session, String table, String usualName, List<String> columns) {
    String name = session.quote(table);
    if (refusalOf(session, "SELECT 1 FROM " + name + " WHERE 1 = 0") == null) {
      requireRights(session, table, usualName, columns, null);
      return;
    }
    String refusal = refusalOf(session, ddl(session, table, usualName));
    // Even after a refusal: another instance may have created it at the same moment.
    requireRights(session, table, usualName, columns, refusal);
    log.info("The table " + table + " was missing and has been created");
  }

  private static void requireRights(
      Session session,
      String table,
      String usualName,
      List<String> columns,
      @Nullable String creationRefusal) {
    String name = session.quote(table);
    String all = String.join(", ", columns);
    String last = columns.get(columns.size() - 1);
    for (String statement :
        List.of(
            "INSERT INTO %s (%s) SELECT %2$s FROM %1$s".formatted(name, all),
            "UPDATE %s SET %s = %2$s".formatted(name, last),
            "DELETE FROM " + name)) {
      String refusal = refusalOf(session, statement + " WHERE 1 = 0");
      if (refusal != null) {
        throw new UnusableDatabaseException(
            creationRefusal == null
                ? "the table %s cannot be used (%s)".formatted(table, refusal)
                : "the table %s cannot be read or created (%s)".formatted(table, creationRefusal),
            "a user with SELECT, INSERT, UPDATE and DELETE on this table:\n\n"
                + ddl(session, table, usualName)
                + "\n\nThe jar has it for Flyway and Liquibase as "
                + resource(session));
      }
    }
  }

  /** Null if the statement ran. An outage is thrown instead. */
  private static @Nullable String refusalOf(Session session, String statement) {
    try {
      session.jdbc().execute(statement);
      return null;
    } catch (DataAccessException e) {
      // Missing objects and rights (42), a missing database or schema (3D, 3F), a duplicate (23).
      if (e.getCause() instanceof SQLException cause
          && String.valueOf(cause.getSQLState()).matches("(42|3D|3F|23).*")) {
        return String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
      }
      throw e;
    }
  }

  private static String resource(Session session) {
    return "dev/ratelimit/jdbc/schema-" + session.dialect().name() + ".sql";
  }

  private static String ddl(Session session, String table, String usualName) {
    try {
      String schema =
          new ClassPathResource(resource(session), Tables.class.getClassLoader())
              .getContentAsString(StandardCharsets.UTF_8);
      return Stream.of(schema.split("(?<=;)"))
          .filter(statement -> statement.contains(" " + usualName + " ("))
          .findFirst()
          .orElseThrow()
          .replace(usualName, session.quote(table))
          .strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
