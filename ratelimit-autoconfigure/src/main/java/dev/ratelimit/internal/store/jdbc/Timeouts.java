package dev.ratelimit.internal.store.jdbc;

import java.time.Duration;

/**
 * When each side gives a transaction up, in seconds, as MySQL has no finer unit. Each wait outlasts
 * the one before: an instance that hangs loses its locks before the others stop waiting for them,
 * and the database gives up before this instance does, so nothing commits after that.
 *
 * @param idle how long the database waits for this instance in the middle of a transaction
 * @param lock how long a statement waits for another's rows
 * @param network how long this instance waits for an answer
 */
record Timeouts(int idle, int lock, int network) {

  static Timeouts beyond(Duration requestTimeout) {
    int seconds = (int) requestTimeout.plusMillis(999).toSeconds();
    return new Timeouts(seconds, 2 * seconds, 3 * seconds);
  }
}
