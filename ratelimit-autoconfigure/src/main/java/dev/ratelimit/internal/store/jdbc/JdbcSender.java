package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.store.guard.Lane;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.internal.store.guard.Sender;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;

/**
 * Runs a lane's requests on the store's thread. All who wait share the next transaction: it locks
 * and reads their rows, decides in Java, writes and commits, and only then answers.
 */
final class JdbcSender implements Sender {

  private static final int MAX_CHARGES = 500;

  private final Lane lane;
  private final Database database;
  private final JdbcSettings settings;
  private final RowIds ids;
  private final IntConsumer newRows;
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private volatile boolean busy;
  private boolean committing;

  JdbcSender(Lane lane, Database database, JdbcSettings settings, RowIds ids, IntConsumer newRows) {
    this.lane = lane;
    this.database = database;
    this.settings = settings;
    this.ids = ids;
    this.newRows = newRows;
  }

  @Override
  public void send(Request request) {
    lane.enqueue(request);
    schedule();
  }

  private void schedule() {
    if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
      database.later(0, this::runNextBatch);
    }
  }

  /** One batch at a time, so that sweeps and other work get their turns. */
  private void runNextBatch() {
    try {
      List<Request> requests = lane.take(MAX_CHARGES);
      if (!requests.isEmpty()) {
        run(requests, true);
      }
    } finally {
      busy = false;
      scheduled.set(false);
      if (lane.hasWaiting()) {
        schedule();
      }
    }
  }

  private void run(List<Request> requests, boolean mayRepeat) {
    long start = System.nanoTime();
    var batch = new Batch(requests, ids);
    committing = false;
    try {
      database.withUsageTable(table -> transact(table, batch));
    } catch (RuntimeException | Error e) {
      busy = false;
      if (committing && !wasRefused(e)) {
        lane.failed(requests, e);
      } else if (mayRepeat && !requests.stream().allMatch(Request::isDone)) {
        // A connection that was cut while idle is no outage.
        run(requests, false);
      } else {
        lane.failedBeforeRunning(requests, e);
      }
      return;
    }
    busy = true;
    lane.replied(System.nanoTime() - start);
    batch.answer();
    newRows.accept(batch.newRows());
  }

  private Batch transact(UsageTable table, Batch batch) {
    UsageTable.Snapshot snapshot = table.lockAndRead(batch.idsToLock(), batch.ids());
    busy = true;
    RateLimitClock clock = settings.clock();
    List<Dialect.Row> changed =
        batch.decide(snapshot.states, clock == null ? snapshot.time : clock.millis());
    busy = false;
    committing = !changed.isEmpty();
    table.commit(snapshot, changed);
    return batch;
  }

  /** Whether the database said that it rolled back (40), or would not write (25, 42, 53). */
  private static boolean wasRefused(Throwable failure) {
    return failure.getCause() instanceof SQLException cause
        && String.valueOf(cause.getSQLState()).matches("(?!40003)(25|40|42|53).*");
  }

  @Override
  public boolean isBusy() {
    return busy || database.isComputing();
  }

  @Override
  public void close() {
    // The connection is the store's, and serves the next lane too.
  }
}
