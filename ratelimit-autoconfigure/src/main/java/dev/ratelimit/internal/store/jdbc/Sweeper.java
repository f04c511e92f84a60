package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.RateLimitClock;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Deletes expired rows by walking round the table in small steps. An index on the expiry would find
 * them sooner, but every decision would have to update it. The walk looks at four rows for each new
 * one, which bounds the table under a flood of new keys, and hurries while it finds many.
 */
final class Sweeper {

  static final int ROWS_PER_STEP = 500;

  private static final Log log = LogFactory.getLog(Sweeper.class);
  private static final int NEW_ROWS_PER_STEP = ROWS_PER_STEP / 4;
  private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long HURRIED_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final Database database;
  private final @Nullable RateLimitClock clock;

  /**
   * The last id seen. It starts at random, so that instances and restarts do not all sweep the same
   * rows.
   */
  private String cursor;

  private int newRows;

  private Sweeper(Database database, @Nullable RateLimitClock clock, RowIds ids) {
    this.database = database;
    this.clock = clock;
    cursor = ids.random();
  }

  static Sweeper start(Database database, @Nullable RateLimitClock clock, RowIds ids) {
    var sweeper = new Sweeper(database, clock, ids);
    database.later(PAUSE_NANOS, sweeper::stepAndGoOn);
    return sweeper;
  }

  /** Only on the store's thread. */
  void rowsAdded(int rows) {
    for (newRows += rows; newRows >= NEW_ROWS_PER_STEP; newRows -= NEW_ROWS_PER_STEP) {
      database.later(0, this::step);
    }
  }

  private void stepAndGoOn() {
    boolean foundMany = step() > NEW_ROWS_PER_STEP;
    database.later(foundMany ? HURRIED_PAUSE_NANOS : PAUSE_NANOS, this::stepAndGoOn);
  }

  /** Says how many rows had expired. */
  private int step() {
    try {
      return database.withUsageTable(this::step);
    } catch (RuntimeException | OutOfMemoryError e) {
      // Only at debug level: if this is an outage, requests report it.
      log.debug("Expired rows could not be deleted", e);
      return 0;
    }
  }

  private int step(UsageTable table) {
    // An application's clock that runs ahead must not take the rows of others in this table.
    long time = clock == null ? Long.MAX_VALUE : clock.millis();
    UsageTable.Page page = table.page(cursor, RowIds.FORMAT_END, ROWS_PER_STEP, time);
    cursor = page.rows() < ROWS_PER_STEP ? RowIds.FORMAT : page.lastId();
    if (page.expired() > 0) {
      table.delete(page, Math.min(time, page.time()));
    }
    return page.expired();
  }
}
