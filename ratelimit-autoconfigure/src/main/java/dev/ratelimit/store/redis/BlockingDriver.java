package dev.ratelimit.store.redis;

import dev.ratelimit.internal.Daemons;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.util.Assert;

/**
 * Any client of Spring Data Redis. A thread of the lane's own borrows a connection for each call,
 * so that no request's thread ever blocks in the client.
 */
class BlockingDriver implements Driver {

  private static final long TRUSTED_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** Enough to use up the dead connections of a default pool. */
  private static final int PINGS = 9;

  /** One run of the script, and the future of its reply. */
  static final class Run extends CompletableFuture<byte[]> {

    final byte[] script;
    final boolean whole;
    final int keyCount;
    final byte[][] keysAndArgument;

    Run(Script script, boolean whole, byte[][] keys, byte[] argument) {
      this.script = whole ? script.source() : script.sha1().getBytes(StandardCharsets.US_ASCII);
      this.whole = whole;
      keyCount = keys.length;
      keysAndArgument = Arrays.copyOf(keys, keyCount + 1);
      keysAndArgument[keyCount] = argument;
    }
  }

  private final RedisConnectionFactory factory;

  BlockingDriver(RedisConnectionFactory factory) {
    this.factory = factory;
  }

  /** A thread that blocks on its socket cannot be asked. */
  @Override
  public CompletableFuture<?> heartbeat() {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public boolean blocks() {
    return true;
  }

  @Override
  public @Nullable Topology topology() {
    return null;
  }

  @Override
  public Connection connect() {
    return new Borrower();
  }

  @Override
  public void close() {
    // The factory is the application's.
  }

  /** Does as many of the runs as the client can in one round trip. The others are left open. */
  void runTogether(RedisConnection connection, List<Run> runs) {}

  private final class Borrower implements Connection {

    private final ExecutorService thread =
        Executors.newSingleThreadExecutor(Daemons.named("redis"));
    private final BlockingQueue<Run> pending = new LinkedBlockingQueue<>();
    private long usedAt = System.nanoTime() - TRUSTED_IDLE_NANOS;

    @Override
    public CompletableFuture<byte[]> run(
        Script script, boolean whole, byte[][] keys, byte[] argument) {
      var run = new Run(script, whole, keys, argument);
      pending.add(run);
      thread.execute(this::runPending);
      return run;
    }

    /** After a rest one run goes alone, since only that way gets past a dead connection. */
    private void runPending() {
      List<Run> runs = new ArrayList<>();
      pending.drainTo(runs, hasRested() ? 1 : Integer.MAX_VALUE);
      if (runs.size() > 1) {
        borrowFor(runs, connection -> runTogether(connection, runs));
      }
      for (Run run : runs) {
        if (!run.isDone()) {
          borrowFor(List.of(run), connection -> run.complete(runAlone(connection, run)));
        }
      }
    }

    private static byte[] runAlone(RedisConnection connection, Run run) {
      var scripts = connection.scriptingCommands();
      return run.whole
          ? scripts.eval(run.script, ReturnType.VALUE, run.keyCount, run.keysAndArgument)
          : scripts.evalSha(run.script, ReturnType.VALUE, run.keyCount, run.keysAndArgument);
    }

    private void borrowFor(List<Run> runs, Consumer<RedisConnection> work) {
      try {
        discardDeadConnections();
        try (RedisConnection connection = factory.getConnection()) {
          Assert.state(!thread.isShutdown(), "The call was abandoned");
          work.accept(connection);
          usedAt = System.nanoTime();
        }
      } catch (Throwable failure) {
        runs.forEach(run -> run.completeExceptionally(failure));
      }
    }

    private boolean hasRested() {
      return System.nanoTime() - usedAt >= TRUSTED_IDLE_NANOS;
    }

    /**
     * A pooled socket shows that Redis has restarted only when it is used, and a script that failed
     * so cannot safely be sent again. A ping can. A Cluster client does its own retrying.
     */
    private void discardDeadConnections() {
      if (!hasRested() || topology() != null) {
        return;
      }
      for (int ping = 1; !thread.isShutdown(); ping++) {
        try (RedisConnection connection = factory.getConnection()) {
          connection.ping();
          return;
        } catch (DataAccessException e) {
          if (ping == PINGS) {
            throw e;
          }
        }
      }
    }

    @Override
    public boolean wasNotSent(Throwable failure) {
      return false;
    }

    /** No interrupt: Jedis would return a pipeline's connection to the pool with replies unread. */
    @Override
    public void close() {
      pending.clear();
      thread.shutdown();
    }
  }
}
