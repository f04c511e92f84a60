package dev.ratelimit.testsupport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;

/**
 * PgBouncer in transaction mode before a PostgreSQL server. It takes its server connections in
 * turn, so that a client's next transaction meets another session.
 */
public final class PgBouncer implements SqlServer, AutoCloseable {
  private final int port = Ports.free();
  private final ServerFolder folder = new ServerFolder("pgbouncer");
  private final Process process;

  public PgBouncer(SqlServer postgres) {
    try {
      Files.writeString(folder.resolve("users"), "\"postgres\" \"\"\n");
      Files.writeString(
          folder.resolve("pgbouncer.ini"),
          """
          [databases]
          postgres = host=%s port=%d
          [pgbouncer]
          listen_addr = %s
          listen_port = %d
          unix_socket_dir =
          auth_type = trust
          auth_file = users
          pool_mode = transaction
          server_round_robin = 1
          ignore_startup_parameters = extra_float_digits
          """
              .formatted(postgres.host(), postgres.port(), host(), port));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    process = folder.launch(List.of("pgbouncer", "pgbouncer.ini"));
    Poll.until("PgBouncer answers", () -> !process.isAlive() || answers());
    if (!process.isAlive()) {
      throw new IllegalStateException("PgBouncer exited at start:\n" + folder.log());
    }
  }

  @Override
  public SqlDatabase database() {
    return SqlDatabase.POSTGRESQL;
  }

  @Override
  public String host() {
    return Ports.LOOPBACK;
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    folder.delete();
  }
}
