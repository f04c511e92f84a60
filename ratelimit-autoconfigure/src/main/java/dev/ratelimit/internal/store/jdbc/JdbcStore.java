package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.store.guard.Lane;
import dev.ratelimit.internal.store.guard.Sender;
import dev.ratelimit.internal.store.guard.SharedStore;
import dev.ratelimit.internal.store.overrides.Journal;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Keeps usage in a table of the application's database. It runs behind the guard. */
public final class JdbcStore implements SharedStore {

  private static final Log log = LogFactory.getLog(JdbcStore.class);
  private static final Charge PROBE =
      new Charge(
          new Keyspace("#probe", BuiltInAlgorithm.FIXED_WINDOW), "", Quota.of(1, 1), 0, false);

  private final JdbcSettings settings;
  final Database database;
  private final RowIds ids;
  private final boolean reachedAtStart;
  private final @Nullable Sweeper sweeper;

  /**
   * Connects and creates the table. An absent database is no error: both are then done once it
   * answers.
   *
   * @throws UnusableDatabaseException if the database answers and cannot hold the limits
   */
  public JdbcStore(DataSource dataSource, JdbcSettings settings) {
    this(dataSource, settings, true);
  }

  /** Without sweeps, a clock can step back to a time before a row's expiry and still find it. */
  JdbcStore(DataSource dataSource, JdbcSettings settings, boolean sweeps) {
    this.settings = settings;
    ids = new RowIds(settings.keyPrefix());
    database = new Database(dataSource, settings);
    Throwable failure = failureOf(database.open());
    if (failure instanceof UnusableDatabaseException unusable) {
      database.close();
      throw unusable;
    }
    if (failure != null) {
      log.warn(
          "The rate limiter starts without its database: "
              + NestedExceptionUtils.getMostSpecificCause(failure));
    }
    reachedAtStart = failure == null;
    sweeper = sweeps ? Sweeper.start(database, settings.clock(), ids) : null;
  }

  @Override
  public void warmUp(Function<Charge, CompletableFuture<?>> probe) {
    if (reachedAtStart) {
      failureOf(probe.apply(PROBE));
    }
  }

  private static @Nullable Throwable failureOf(CompletableFuture<?> work) {
    try {
      work.join();
      return null;
    } catch (CompletionException e) {
      return e.getCause();
    }
  }

  @Override
  public Journal journal() {
    return new JdbcJournal(database, settings);
  }

  @Override
  public Sender connect(Lane lane, boolean afterFailure) {
    return new JdbcSender(
        lane, database, settings, ids, sweeper == null ? rows -> {} : sweeper::rowsAdded);
  }

  @Override
  public Duration timeout() {
    return settings.timeout();
  }

  @Override
  public boolean allowsLocalRefusals() {
    return settings.localRefusals();
  }

  @Override
  public Charge probeFor(Charge failed) {
    return PROBE;
  }

  @Override
  public boolean forces() {
    return true;
  }

  @Override
  public boolean renews() {
    return true;
  }

  /** Deletes this application's rows, a page at a time. */
  @Override
  public void clear() {
    UsageTable.Page page = clearAfter(ids.beforeAll());
    while (page.rows() == Sweeper.ROWS_PER_STEP) {
      page = clearAfter(page.lastId());
    }
  }

  private UsageTable.Page clearAfter(String id) {
    return database
        .submitToUsageTable(
            table -> {
              UsageTable.Page page = table.page(id, ids.afterAll(), Sweeper.ROWS_PER_STEP, 0);
              table.delete(page, Long.MAX_VALUE);
              return page;
            })
        .join();
  }

  @Override
  public void close() {
    database.close();
  }
}
