package dev.ratelimit.testsupport;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A database server as a child process, which a test can kill, freeze and restart. */
public final class DatabaseProcess implements SqlServer, AutoCloseable {
  private static final Set<DatabaseProcess> open = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> open.forEach(DatabaseProcess::close)));
  }

  private final SqlDatabase database;
  private final int port = Ports.free();
  private final ServerFolder folder = new ServerFolder("sql");
  private volatile @Nullable Process process;

  private DatabaseProcess(SqlDatabase database) {
    this.database = database;
  }

  /** Starts a server with an empty database, and waits until it answers. */
  public static DatabaseProcess start(SqlDatabase database) {
    var server = new DatabaseProcess(database);
    open.add(server);
    Process install = server.folder.launch(database.install(server.folder.resolve("data")));
    if (install.onExit().join().exitValue() != 0) {
      throw new IllegalStateException("Cannot set up " + database + ":\n" + server.log());
    }
    server.restart();
    return server;
  }

  @Override
  public SqlDatabase database() {
    return database;
  }

  @Override
  public String host() {
    return Ports.LOOPBACK;
  }

  @Override
  public int port() {
    return port;
  }

  /** Ends the server as a crash would. Does nothing if it is not running. */
  public void kill() {
    Process current = process;
    if (current != null && current.isAlive()) {
      freeze();
      List<ProcessHandle> backends = current.descendants().toList();
      backends.forEach(ProcessHandle::destroyForcibly);
      current.destroyForcibly().onExit().join();
    }
  }

  /** Starts the server on the same port and data, after killing the present one, if any. */
  public void restart() {
    kill();
    try {
      Poll.until(
          database + " answers on port " + port, Duration.ofMinutes(2), this::runsAndAnswers);
    } catch (IllegalStateException e) {
      throw new IllegalStateException(e.getMessage() + ":\n" + log(), e);
    }
  }

  /** PostgreSQL exits at start while a killed backend lingers, so it may take several launches. */
  private boolean runsAndAnswers() {
    Process current = process;
    if (current == null || !current.isAlive()) {
      process = folder.launch(database.serve(folder.resolve("data"), port));
    }
    return answers();
  }

  /** Suspends the server: connections stay open and get no answer. */
  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  /** What the server has logged since it was set up. */
  public String log() {
    return folder.log();
  }

  @Override
  public synchronized void close() {
    if (!open.remove(this)) {
      return;
    }
    Process current = process;
    if (database == SqlDatabase.POSTGRESQL && current != null && current.isAlive()) {
      // A kill would leave its shared memory behind.
      thaw();
      send("QUIT", String.valueOf(current.pid()));
      current.onExit().join();
    }
    kill();
    folder.delete();
  }

  /** The parent first, so that it starts no backend that the signal would miss. */
  private void signal(String name) {
    Process current = process;
    if (current == null || !current.isAlive() || !send(name, String.valueOf(current.pid()))) {
      throw new IllegalStateException("Cannot send SIG" + name + " to " + database);
    }
    send(
        name,
        current
            .descendants()
            .map(each -> String.valueOf(each.pid()))
            .collect(Collectors.joining(" ")));
  }

  private static boolean send(String signal, String pids) {
    return pids.isEmpty() || Programs.succeeds("sh", "-c", "kill -" + signal + " " + pids);
  }
}
