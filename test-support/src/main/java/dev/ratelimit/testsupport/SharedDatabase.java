package dev.ratelimit.testsupport;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.testcontainers.containers.GenericContainer;

/**
 * One server of each kind for the whole JVM, started at first use: a container where Docker runs,
 * otherwise a {@link DatabaseProcess}. Setting {@code mysql.server} always gives a process.
 */
public final class SharedDatabase {
  private static final Map<SqlDatabase, SqlServer> servers = new ConcurrentHashMap<>();

  private record Container(SqlDatabase database, String host, int port) implements SqlServer {}

  private SharedDatabase() {}

  public static SqlServer of(SqlDatabase database) {
    return servers.computeIfAbsent(database, SharedDatabase::start);
  }

  private static SqlServer start(SqlDatabase database) {
    if (SqlDatabase.mysqlServer() != null || !Programs.succeeds("docker", "version")) {
      return DatabaseProcess.start(database);
    }
    return database == SqlDatabase.POSTGRESQL
        ? startContainer(database, "postgres:15", 5432, "POSTGRES_HOST_AUTH_METHOD", "trust")
        : startContainer(database, "mariadb:10.11", 3306, "MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "1");
  }

  private static SqlServer startContainer(
      SqlDatabase database, String image, int port, String variable, String value) {
    GenericContainer<?> container = new GenericContainer<>(image);
    container.addEnv(variable, value);
    container.addExposedPort(port);
    container.setPortBindings(List.of(Ports.LOOPBACK + "::" + port));
    container.start();
    var server = new Container(database, container.getHost(), container.getMappedPort(port));
    Poll.until(image + " answers", server::answers);
    return server;
  }
}
