package dev.ratelimit.internal.store.redis.connection;

import dev.ratelimit.internal.Daemons;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.util.Assert;

/**
 * Borrows a connection from the factory for each call, on threads of its own, so that no request's
 * thread blocks in the client. One slot's calls always take the same thread, which keeps their
 * order.
 */
final class BorrowingNode implements Node {

  private static final int THREADS = 8;

  private final RedisConnectionFactory factory;
  private final List<ExecutorService> threads =
      Stream.generate(() -> Executors.newSingleThreadExecutor(Daemons.named("redis")))
          .limit(THREADS)
          .toList();

  BorrowingNode(RedisConnectionFactory factory) {
    this.factory = factory;
  }

  @Override
  public CompletableFuture<byte[]> run(
      LuaScript script, boolean whole, byte[][] keys, byte[][] arguments) {
    byte[][] all = Arrays.copyOf(keys, keys.length + arguments.length);
    System.arraycopy(arguments, 0, all, keys.length, arguments.length);
    return borrow(
        ClusterSlotHashUtil.calculateSlot(keys[0]),
        connection -> {
          var scripts = connection.scriptingCommands();
          return whole
              ? scripts.eval(
                  script.source().getBytes(StandardCharsets.UTF_8),
                  ReturnType.VALUE,
                  keys.length,
                  all)
              : scripts.evalSha(script.sha1(), ReturnType.VALUE, keys.length, all);
        });
  }

  /** The client finds the servers, so only pings come here. */
  @Override
  public CompletableFuture<Reply> ask(String command, String... arguments) {
    Assert.state(command.equals("PING"), () -> "This client cannot be asked " + command);
    return borrow(0, connection -> Reply.of(connection.ping()));
  }

  private <T> CompletableFuture<T> borrow(int slot, Function<RedisConnection, T> call) {
    ExecutorService thread = threads.get(slot % THREADS);
    return CompletableFuture.supplyAsync(
        () -> {
          try (RedisConnection connection = connect()) {
            if (thread.isShutdown()) {
              throw new NotRun(new IllegalStateException("The call was abandoned"));
            }
            return call.apply(connection);
          }
        },
        thread);
  }

  private RedisConnection connect() {
    try {
      return factory.getConnection();
    } catch (RuntimeException e) {
      throw new NotRun(e);
    }
  }

  @Override
  public void deleteAll(String pattern, Duration timeout) {
    var scan = ScanOptions.scanOptions().match(pattern).count(1000).build();
    try (RedisConnection connection = factory.getConnection()) {
      var keys = connection.keyCommands();
      if (connection instanceof RedisClusterConnection cluster) {
        for (RedisClusterNode node : cluster.clusterGetNodes()) {
          if (node.isMaster() && node.getSlotRange().getSlotsArray().length > 0) {
            cluster.scan(node, scan).forEachRemaining(keys::del);
          }
        }
      } else {
        keys.scan(scan).forEachRemaining(keys::del);
      }
    }
  }

  @Override
  public void close() {
    threads.forEach(ExecutorService::shutdownNow);
  }
}
