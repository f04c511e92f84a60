package dev.ratelimit.internal.store.redis;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.concurrent.CompletableFuture;

/** Lettuce's connection to one server. */
record LettuceNode(RedisClusterAsyncCommands<byte[], byte[]> commands, Runnable closer)
    implements Driver.Connection {

  static boolean wasRejected(Throwable failure) {
    return Link.says(failure, "Commands are rejected");
  }

  @Override
  public CompletableFuture<byte[]> run(
      Script script, boolean whole, byte[][] keys, byte[] argument) {
    RedisFuture<byte[]> reply =
        whole
            ? commands.eval(script.source(), ScriptOutputType.VALUE, keys, argument)
            : commands.evalsha(script.sha1(), ScriptOutputType.VALUE, keys, argument);
    return reply.toCompletableFuture();
  }

  @Override
  public boolean wasNotSent(Throwable failure) {
    return wasRejected(failure);
  }

  @Override
  public void close() {
    closer.run();
  }
}
