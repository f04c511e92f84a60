package dev.ratelimit.internal.store.redis.connection;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** A node that a link keeps, from the moment it is dialled. Calls go out in the order made. */
@SuppressWarnings("FutureReturnValueIgnored")
final class KeptNode {

  private final CompletableFuture<Node> node;

  /** Completes once the node is open and the calls that waited for that have gone out. */
  private volatile CompletableFuture<Node> nextTurn;

  private final AtomicInteger underWay = new AtomicInteger();
  private volatile boolean used = true;
  private volatile CompletableFuture<?> ping = CompletableFuture.completedFuture(true);

  KeptNode(CompletableFuture<Node> node) {
    this.node = node;
    nextTurn = node;
  }

  <T> CompletableFuture<T> send(Function<Node, CompletableFuture<T>> call) {
    used = true;
    underWay.incrementAndGet();
    return sendInTurn(call)
        .whenComplete(
            (reply, failure) -> {
              if (failure == null && ping.isCompletedExceptionally()) {
                // The node answers, so its ping was only late, as on a starved machine.
                ping = CompletableFuture.completedFuture(true);
              }
              underWay.decrementAndGet();
            });
  }

  private <T> CompletableFuture<T> sendInTurn(Function<Node, CompletableFuture<T>> call) {
    if (nextTurn.isDone()) {
      return node.thenCompose(call);
    }
    synchronized (this) {
      CompletableFuture<CompletableFuture<T>> sent = nextTurn.thenApply(call);
      nextTurn = sent.handle((reply, failure) -> true).thenCompose(done -> node);
      return sent.thenCompose(reply -> reply);
    }
  }

  void holdWrites(boolean hold) {
    if (node.isDone() && !node.isCompletedExceptionally()) {
      node.join().holdWrites(hold);
    }
  }

  /** Whether nothing has been sent since this was last asked, and no reply is awaited. */
  boolean hasBeenIdle() {
    boolean idle = !used && node.isDone() && underWay.get() == 0;
    used = false;
    return idle;
  }

  /** Pings, unless a ping is under way. Any reply will do, even a refusal. */
  void ping(Duration timeout) {
    if (node.isDone() && ping.isDone() && !isLost()) {
      ping =
          node.thenCompose(open -> open.ask("PING"))
              .thenApply(pong -> true)
              .exceptionallyCompose(
                  failure ->
                      RedisErrors.messageOf(failure).matches("(?s)[A-Z]{3,} .*")
                          ? CompletableFuture.completedFuture(true)
                          : CompletableFuture.failedFuture(failure))
              .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /**
   * Whether it could not be opened, or has failed a ping. Calls under way have their own deadline.
   */
  boolean isLost() {
    return node.isCompletedExceptionally()
        || (ping.isCompletedExceptionally() && underWay.get() == 0);
  }

  void close() {
    node.thenAccept(Node::close);
  }
}
