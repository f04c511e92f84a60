package dev.ratelimit.testsupport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code redis-server} child process that a test can kill, freeze and restart. The system
 * property {@code redis.server} names another binary, such as {@code valkey-server}.
 */
public final class RedisProcess implements AutoCloseable {
  static final String BINARY_PROPERTY = "redis.server";

  private static final Set<RedisProcess> open = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> open.forEach(RedisProcess::close)));
  }

  private final int port = Ports.free();
  private final List<String> extraArgs;
  private final Path directory;
  private volatile @Nullable Process process;

  private RedisProcess(List<String> extraArgs) {
    this.extraArgs = extraArgs;
    try {
      directory = Files.createTempDirectory("ratelimit-redis-");
      // Sentinel refuses to run without a file that it can rewrite.
      Files.createFile(directory.resolve("redis.conf"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts a server and waits until it answers, as in {@code start("--maxmemory", "2mb")}. */
  public static RedisProcess start(String... extraArgs) {
    RedisProcess redis = reserve(extraArgs);
    redis.restart();
    return redis;
  }

  /** Picks the port but starts nothing until {@link #restart()}. */
  public static RedisProcess reserve(String... extraArgs) {
    RedisProcess redis = new RedisProcess(List.of(extraArgs));
    open.add(redis);
    return redis;
  }

  public String host() {
    return Ports.LOOPBACK;
  }

  public int port() {
    return port;
  }

  /** Returns {@code host:port}. */
  public String address() {
    return host() + ":" + port;
  }

  /** Opens a connection, for commands that depend on each other, as after {@code AUTH}. */
  public RespConnection connect() {
    return new RespConnection(host(), port);
  }

  /**
   * Runs one command and returns its reply, one value a line. Nil is the empty string.
   *
   * @throws IllegalStateException if Redis answers with an error
   */
  public String command(String... args) {
    try (RespConnection connection = connect()) {
      return String.join("\n", connection.call(args));
    }
  }

  /** Ends the server as a crash would. Does nothing if it is not running. */
  public void kill() {
    Process current = process;
    if (current != null) {
      current.destroyForcibly().onExit().join();
    }
  }

  /** Starts an empty server on the same port, after killing the present one, if any. */
  public void restart() {
    kill();
    Process started = launch();
    process = started;
    Poll.until("Redis answers on " + address(), () -> !started.isAlive() || answers());
    if (!started.isAlive()) {
      throw new IllegalStateException("Redis exited at start:\n" + log());
    }
  }

  /** Suspends the server: connections stay open and get no answer. */
  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  @Override
  public synchronized void close() {
    if (!open.remove(this)) {
      return;
    }
    kill();
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether the server is running, neither killed nor merely reserved. */
  boolean isAlive() {
    Process current = process;
    return current != null && current.isAlive();
  }

  void awaitReplication() {
    Poll.until(
        address() + " replicates",
        () -> command("INFO", "replication").contains("master_link_status:up"));
  }

  private Process launch() {
    String binary = System.getProperty(BINARY_PROPERTY, "redis-server");
    List<String> command =
        new ArrayList<>(List.of(binary, directory.resolve("redis.conf").toString()));
    command.addAll(List.of("--bind", host(), "--port", String.valueOf(port)));
    command.addAll(List.of("--dir", directory.toString(), "--save", ""));
    command.addAll(List.of("--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1"));
    command.addAll(extraArgs);
    try {
      // Replication leaves a snapshot even with persistence off.
      Files.deleteIfExists(directory.resolve("dump.rdb"));
      return new ProcessBuilder(command)
          .redirectErrorStream(true)
          .redirectOutput(directory.resolve("redis.log").toFile())
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot run " + binary + ". Install Redis, or name a binary with -D" + BINARY_PROPERTY,
          e);
    }
  }

  private boolean answers() {
    try {
      return command("PING").equals("PONG");
    } catch (IllegalStateException errorReply) {
      return String.valueOf(errorReply.getMessage()).startsWith("NOAUTH");
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }

  private void signal(String name) {
    Process current = process;
    // The shell has kill built in; slim systems lack the program.
    if (current == null
        || !current.isAlive()
        || !Programs.succeeds("sh", "-c", "kill -" + name + " " + current.pid())) {
      throw new IllegalStateException("Cannot send SIG" + name + " to Redis on " + address());
    }
  }

  private String log() {
    try {
      return Files.readString(directory.resolve("redis.log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
