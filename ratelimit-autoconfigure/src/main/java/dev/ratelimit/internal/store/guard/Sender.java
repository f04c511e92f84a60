package dev.ratelimit.internal.store.guard;

import java.util.concurrent.CompletableFuture;

/**
 * One connection to a shared store. It must send its lane's requests in order, since nobody waits
 * for a refund, and must report on every request that it takes, however late.
 */
public interface Sender {

  /** Passes the request to {@link Lane#enqueue}, and sees that it is taken. Never blocks. */
  void send(Request request);

  /** Sends what it has held back for a fuller batch, if that has waited too long. Never blocks. */
  default void sendWhatIsDue() {}

  /** Whether a thread of this process is forming a batch or handing out its answers right now. */
  default boolean isBusy() {
    return false;
  }

  /** Completes once the client's threads have had a turn, in which they would have read a reply. */
  default CompletableFuture<?> heartbeat() {
    return CompletableFuture.completedFuture(null);
  }

  /** Called once, when late answers are no longer awaited. Never blocks. */
  void close();
}
