package dev.ratelimit.internal.store.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * One lane's connection, opened in the background. It sends a call again only where Redis certainly
 * did not run it: the script was unknown, or the connection had closed while idle.
 */
final class Link {

  private final Driver driver;
  private final Script script;
  private final Executor connector;
  private volatile CompletableFuture<Driver.Connection> connection;
  private volatile @Nullable CompletableFuture<Driver.Connection> lastToAnswer;
  private volatile boolean closed;

  /** Connects as soon as {@code preparation} has run. */
  Link(Driver driver, Script script, Executor connector, Runnable preparation) {
    this.driver = driver;
    this.script = script;
    this.connector = connector;
    connection =
        CompletableFuture.runAsync(preparation, connector)
            .thenApplyAsync(ready -> driver.connect(), connector);
  }

  /** Whether the failure's root names the given Redis error, which older servers wrap in text. */
  static boolean says(Throwable failure, String error) {
    return messageOf(failure).contains(error);
  }

  static String messageOf(Throwable failure) {
    return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
  }

  CompletableFuture<?> heartbeat() {
    return driver.heartbeat();
  }

  /** Whether the present connection has answered. Calls that wait for one go out in any order. */
  boolean isEstablished() {
    return lastToAnswer == connection;
  }

  /** Writes the calls that the task sends all at once, where the client can. */
  void sendTogether(Runnable sends) {
    CompletableFuture<Driver.Connection> via = connection;
    if (via == lastToAnswer) {
      via.join().writeTogether(sends);
    } else {
      sends.run();
    }
  }

  CompletableFuture<byte[]> send(Call call) {
    return send(call, connection, false, true);
  }

  private CompletableFuture<byte[]> send(
      Call call, CompletableFuture<Driver.Connection> via, boolean whole, boolean mayReconnect) {
    CompletableFuture<Driver.Connection> connected =
        via == lastToAnswer
            ? via
            : via.exceptionallyCompose(
                failure -> CompletableFuture.failedFuture(new NotRun(failure)));
    return connected.thenCompose(
        open -> {
          if (closed) {
            throw new NotRun(new IllegalStateException("The connection was given up"));
          }
          return open.run(script, whole, call.keys, call.argument)
              .thenApply(
                  reply -> {
                    lastToAnswer = via;
                    return reply;
                  })
              .exceptionallyCompose(
                  failure -> {
                    if (!whole && says(failure, "NOSCRIPT")) {
                      return send(call, via, true, mayReconnect);
                    }
                    if (mayReconnect && open.wasNotSent(failure)) {
                      return send(call, replace(via), whole, false);
                    }
                    return CompletableFuture.failedFuture(failure);
                  });
        });
  }

  private synchronized CompletableFuture<Driver.Connection> replace(
      CompletableFuture<Driver.Connection> dead) {
    if (connection == dead && !closed) {
      connection =
          dead.thenApplyAsync(
              old -> {
                old.close();
                return driver.connect();
              },
              connector);
    }
    return connection;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  synchronized void close() {
    closed = true;
    connection.thenAcceptAsync(Driver.Connection::close, connector);
  }
}
