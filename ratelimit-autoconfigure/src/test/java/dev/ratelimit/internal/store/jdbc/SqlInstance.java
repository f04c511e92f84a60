package dev.ratelimit.internal.store.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.guard.GuardedStore;
import dev.ratelimit.store.Client;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** One application's SQL store behind the guard, on a pool of its own. */
public final class SqlInstance implements AutoCloseable {

  static final Duration PATIENCE = Duration.ofSeconds(30);
  static final Quota TEN_A_YEAR = Quota.of(10, Quota.MAX_WINDOW_MILLIS);

  final HikariDataSource pool = new HikariDataSource();
  final SpyingDataSource spy = new SpyingDataSource(pool);
  final StoreHealth health = new StoreHealth(event -> {});
  final String table;

  public final AtomicLong transactions = new AtomicLong();

  private String keyPrefix = "shop";
  private Duration timeout = PATIENCE;
  private RateLimitClock clock;
  private boolean localRefusals;
  private boolean sweeps = true;
  private JdbcStore unguarded;
  private GuardedStore store;

  SqlInstance(String url, String table) {
    this.table = table;
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(3);
    pool.setMinimumIdle(0);
  }

  /** On a new table of the shared server. */
  static SqlInstance on(SqlDatabase database) {
    return new SqlInstance(SharedDatabase.of(database).url(), newTable());
  }

  /** It never sweeps, so the clock may step back. */
  public static SqlInstance started(SqlDatabase database, RateLimitClock clock) {
    return on(database).clock(clock).withoutSweeps().start();
  }

  static String newTable() {
    return "t" + UUID.randomUUID().toString().replace("-", "");
  }

  SqlInstance keyPrefix(String keyPrefix) {
    this.keyPrefix = keyPrefix;
    return this;
  }

  SqlInstance timeout(Duration timeout) {
    this.timeout = timeout;
    return this;
  }

  SqlInstance clock(RateLimitClock clock) {
    this.clock = clock;
    return this;
  }

  SqlInstance withLocalRefusals() {
    localRefusals = true;
    return this;
  }

  SqlInstance withoutSweeps() {
    sweeps = false;
    return this;
  }

  SqlInstance start() {
    unguarded =
        new JdbcStore(
            spy, new JdbcSettings(table, keyPrefix, timeout, localRefusals, clock), sweeps);
    store =
        new GuardedStore(
            unguarded, System::currentTimeMillis, health, nanos -> transactions.incrementAndGet());
    return this;
  }

  public GuardedStore store() {
    return store;
  }

  /** A key that does not recover during a test. */
  Client client(String key) {
    return Client.of(store, BuiltInAlgorithm.SLIDING_WINDOW, TEN_A_YEAR).withKey(key);
  }

  /** Holds the store's thread meanwhile, so that the requests made share transactions. */
  public void whileBusy(Runnable requests) {
    var done = new CompletableFuture<Boolean>();
    CompletableFuture<Boolean> held = unguarded.database.submit(session -> done.join());
    try {
      requests.run();
    } finally {
      done.complete(true);
    }
    held.join();
  }

  <T> T inSession(Function<Session, T> work) {
    return unguarded.database.submit(work).join();
  }

  long rows() {
    return inSession(
        session -> session.jdbc().queryForObject("SELECT COUNT(*) FROM " + table, Long.class));
  }

  @Override
  public String toString() {
    return pool.getJdbcUrl();
  }

  @Override
  public void close() {
    if (store != null) {
      store.close();
    }
    pool.close();
  }
}
