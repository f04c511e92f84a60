package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.Daemons;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Any client of Spring Data Redis. A thread of the lane's own borrows a connection for each call,
 * so that no request's thread ever blocks in the client. A Cluster takes a call for each client, so
 * there a lane has several threads. One slot's calls always go through the same, which keeps their
 * order.
 */
class BlockingDriver implements Driver {

  private static final long TRUSTED_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** Enough to use up the dead connections of a default pool. */
  private static final int PINGS = 9;

  /** As many as a default pool has connections. */
  private static final int THREADS_PER_SHARD = 8;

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

  private final class Borrower implements Connection {

    private final List<ExecutorService> threads =
        Stream.generate(() -> Executors.newSingleThreadExecutor(Daemons.named("redis")))
            .limit(topology() == null ? 1 : THREADS_PER_SHARD)
            .toList();
    private long usedAt = System.nanoTime() - TRUSTED_IDLE_NANOS;

    @Override
    public CompletableFuture<byte[]> run(
        Script script, boolean whole, byte[][] keys, byte[] argument) {
      byte[][] all = Arrays.copyOf(keys, keys.length + 1);
      all[keys.length] = argument;
      ExecutorService thread =
          threads.get(ClusterSlotHashUtil.calculateSlot(keys[0]) % threads.size());
      return CompletableFuture.supplyAsync(
          () -> {
            discardDeadConnections(thread);
            try (RedisConnection connection = borrow()) {
              if (thread.isShutdown()) {
                throw new NotRun(new IllegalStateException("The call was abandoned"));
              }
              var scripts = connection.scriptingCommands();
              byte[] reply =
                  whole
                      ? scripts.eval(script.source(), ReturnType.VALUE, keys.length, all)
                      : scripts.evalSha(script.sha1(), ReturnType.VALUE, keys.length, all);
              usedAt = System.nanoTime();
              return reply;
            }
          },
          thread);
    }

    private RedisConnection borrow() {
      try {
        return factory.getConnection();
      } catch (DataAccessException e) {
        throw new NotRun(e);
      }
    }

    /**
     * A pooled socket shows that Redis has restarted only when it is used, and a script that failed
     * so cannot safely be sent again. A ping can. A Cluster client does its own retrying.
     */
    private void discardDeadConnections(ExecutorService thread) {
      if (System.nanoTime() - usedAt < TRUSTED_IDLE_NANOS || topology() != null) {
        return;
      }
      for (int ping = 1; !thread.isShutdown(); ping++) {
        try (RedisConnection connection = factory.getConnection()) {
          connection.ping();
          return;
        } catch (DataAccessException e) {
          if (ping == PINGS) {
            throw new NotRun(e);
          }
        }
      }
    }

    @Override
    public boolean wasNotSent(Throwable failure) {
      return false;
    }

    @Override
    public void close() {
      threads.forEach(ExecutorService::shutdownNow);
    }
  }
}
