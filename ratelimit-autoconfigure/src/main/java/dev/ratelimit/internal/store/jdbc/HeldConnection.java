package dev.ratelimit.internal.store.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.util.ClassUtils;

/**
 * Keeps one of the pool's connections at all times, so that decisions go on when the application
 * has used up the rest. Each second a thread of its own borrows another and only then gives the old
 * one back. The pool can therefore retire connections as usual, and takes none for a leak.
 */
final class HeldConnection implements AutoCloseable {

  private static final Log log = LogFactory.getLog(HeldConnection.class);
  private static final boolean HAS_HIKARI =
      ClassUtils.isPresent(
          "com.zaxxer.hikari.HikariDataSource", HeldConnection.class.getClassLoader());

  private final DataSource dataSource;
  private final Timeouts timeouts;
  private final ScheduledExecutorService borrower =
      Executors.newSingleThreadScheduledExecutor(threads("jdbc-borrower"));

  /** Fair, so that the borrower gets its turn between two transactions. */
  private final ReentrantLock inUse = new ReentrantLock(true);

  private volatile @Nullable Session session;
  private @Nullable Future<?> attempt;

  @SuppressWarnings("FutureReturnValueIgnored")
  HeldConnection(DataSource dataSource, Timeouts timeouts) {
    this.dataSource = dataSource;
    this.timeouts = timeouts;
    borrower.scheduleWithFixedDelay(this::tryToReplace, 1, 1, TimeUnit.SECONDS);
  }

  /** Threads that inherit no thread-local, by which a routing DataSource might pick a tenant. */
  static ThreadFactory threads(String name) {
    return task -> {
      var thread = new Thread(null, task, "ratelimit-" + name, 0, false);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Does the work on the connection. Only one thread calls this. */
  <T> T use(Function<Session, T> work) {
    await(timeouts.network());
    inUse.lock();
    try {
      Session current = Objects.requireNonNull(session, "The SQL store is closed");
      try {
        return work.apply(current);
      } catch (RuntimeException | Error e) {
        session = current.recover() ? current : null;
        throw e;
      }
    } finally {
      inUse.unlock();
    }
  }

  /** Returns once a connection is held. A pool or a driver may block for far longer than this. */
  void await(int seconds) {
    if (session != null) {
      return;
    }
    if (attempt == null || attempt.isDone()) {
      attempt = borrower.submit(() -> session != null || replace());
    }
    try {
      attempt.get(seconds, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof UnusableDatabaseException unusable
          ? unusable
          : new DataAccessResourceFailureException("No connection", e.getCause());
    } catch (TimeoutException e) {
      throw new DataAccessResourceFailureException("No connection within " + seconds + " s");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DataAccessResourceFailureException("Interrupted", e);
    }
  }

  private void tryToReplace() {
    try {
      replace();
    } catch (SQLException | RuntimeException | OutOfMemoryError e) {
      log.debug("No other connection is to be had for now", e);
    }
  }

  private boolean replace() throws SQLException {
    try {
      if (HAS_HIKARI
          && dataSource.isWrapperFor(HikariDataSource.class)
          && dataSource.unwrap(HikariDataSource.class).getMaximumPoolSize() == 1) {
        throw new UnusableDatabaseException(
            "the limiter keeps a connection, and the pool has only one",
            "a maximum-pool-size of 2 or more");
      }
      hold(Session.open(dataSource, timeouts));
      return true;
    } catch (IllegalStateException | IllegalArgumentException e) {
      throw new UnusableDatabaseException(
          "the DataSource gives no connection outside a request (" + e.getMessage() + ")",
          "a routing DataSource with a default target; or a DataSource bean named rateLimitDataSource");
    }
  }

  private void hold(@Nullable Session fresh) {
    Session spare;
    inUse.lock();
    try {
      boolean closedMeanwhile = fresh != null && borrower.isShutdown();
      spare = closedMeanwhile ? fresh : session;
      session = closedMeanwhile ? session : fresh;
    } finally {
      inUse.unlock();
    }
    if (spare != null) {
      spare.close();
    }
  }

  @Override
  public void close() {
    borrower.shutdownNow();
    hold(null);
  }
}
