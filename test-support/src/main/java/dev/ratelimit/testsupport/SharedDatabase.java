package dev.ratelimit.testsupport;

import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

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
    Optional<InetSocketAddress> address =
        SqlDatabase.mysqlServer() == null ? startContainer(database) : Optional.empty();
    if (address.isEmpty()) {
      return DatabaseProcess.start(database);
    }
    var server = new Container(database, address.get().getHostString(), address.get().getPort());
    Poll.until(database + " answers", server::answers);
    return server;
  }

  private static Optional<InetSocketAddress> startContainer(SqlDatabase database) {
    return database == SqlDatabase.POSTGRESQL
        ? Containers.start("postgres:15", 5432, Map.of("POSTGRES_HOST_AUTH_METHOD", "trust"))
        : Containers.start("mariadb:10.11", 3306, Map.of("MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "1"));
  }
}
