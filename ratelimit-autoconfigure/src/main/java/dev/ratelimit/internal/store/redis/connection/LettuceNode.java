package dev.ratelimit.internal.store.redis.connection;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** A Lettuce connection that does not reconnect. */
final class LettuceNode implements Node {

  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final AtomicBoolean closing = new AtomicBoolean();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();

  LettuceNode(StatefulRedisConnection<byte[], byte[]> connection) {
    this.connection = connection;
  }

  @Override
  public CompletableFuture<byte[]> run(
      LuaScript script, boolean whole, byte[][] keys, byte[][] arguments) {
    var commands = connection.async();
    return replyTo(
        whole
            ? commands.eval(
                script.source().getBytes(StandardCharsets.UTF_8),
                ScriptOutputType.VALUE,
                keys,
                arguments)
            : commands.evalsha(script.sha1(), ScriptOutputType.VALUE, keys, arguments));
  }

  @Override
  public CompletableFuture<Reply> ask(String command, String... arguments) {
    var all = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    for (String argument : arguments) {
      all.add(argument.getBytes(StandardCharsets.UTF_8));
    }
    var output = new ArrayOutput<>(ByteArrayCodec.INSTANCE);
    return replyTo(connection.async().dispatch(CommandType.valueOf(command), output, all))
        .thenApply(Reply::of);
  }

  private static <T> CompletableFuture<T> replyTo(RedisFuture<T> command) {
    return command
        .toCompletableFuture()
        .exceptionallyCompose(
            failure ->
                CompletableFuture.failedFuture(
                    RedisErrors.says(failure, "Commands are rejected")
                        ? new AlreadyClosedException(failure)
                        : failure));
  }

  @Override
  public void holdWrites(boolean hold) {
    connection.setAutoFlushCommands(!hold);
    if (!hold) {
      connection.flushCommands();
    }
  }

  CompletableFuture<Void> closed() {
    return closed;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void close() {
    if (closing.compareAndSet(false, true)) {
      connection.closeAsync().whenComplete((done, failure) -> closed.complete(null));
    }
  }
}
