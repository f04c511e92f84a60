package dev.ratelimit.internal.store.redis.connection;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One connection to one server. It never blocks, never reconnects and never sends twice. */
interface Node {

  /** The connection had already closed, so the call can be made on another. */
  final class AlreadyClosedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    AlreadyClosedException(Throwable cause) {
      super(cause);
    }
  }

  /** Runs the script by its digest, or by its source if {@code whole}. */
  CompletableFuture<byte[]> run(LuaScript script, boolean whole, byte[][] keys, byte[][] arguments);

  /** Sends any other command. */
  CompletableFuture<Reply> ask(String command, String... arguments);

  /** Deletes the keys that match. Blocks. */
  default void deleteAll(String pattern, Duration timeout) {
    String cursor = "0";
    do {
      Reply page = await(ask("SCAN", cursor, "MATCH", pattern, "COUNT", "1000"), timeout);
      cursor = page.text(0);
      // One key a command, for they may lie in different slots.
      page.list(1).texts().stream()
          .map(key -> ask("DEL", key))
          .toList()
          .forEach(deleted -> await(deleted, timeout));
    } while (!cursor.equals("0"));
  }

  private static Reply await(CompletableFuture<Reply> reply, Duration timeout) {
    return reply.orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS).join();
  }

  /** Holds back what is sent, so that it goes in one write when this is called with false. */
  default void holdWrites(boolean hold) {}

  void close();
}
