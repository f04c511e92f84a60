package dev.ratelimit.internal.store.jdbc;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The store's own thread and connection, on which all its SQL runs. No caller's thread makes a JDBC
 * call, and no transaction of the application can be joined, as those are bound to its threads.
 */
final class Database implements AutoCloseable {

  private static final int FIRST_CONTACT_SECONDS = 10;

  private final String table;
  private final HeldConnection connection;
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(1, HeldConnection.threads("jdbc"));

  private volatile @Nullable Thread worker;

  /** False again after any failure, since the table may have gone with a restored database. */
  private boolean tableIsReady;

  Database(DataSource dataSource, JdbcSettings settings) {
    table = settings.table();
    connection = new HeldConnection(dataSource, Timeouts.beyond(settings.timeout()));
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Completes once there is a connection and a table. */
  CompletableFuture<?> open() {
    return CompletableFuture.runAsync(
        () -> {
          worker = Thread.currentThread();
          connection.await(FIRST_CONTACT_SECONDS);
          withUsageTable(ready -> true);
        },
        thread);
  }

  /**
   * Whether the store's thread is working or waiting for a processor. While it waits for the
   * database, it is in the native code of a socket, or parked.
   */
  boolean isComputing() {
    Thread current = worker;
    if (current == null || current.getState() != Thread.State.RUNNABLE) {
      return false;
    }
    ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(current.getId());
    return info != null && !info.isInNative();
  }

  /** Runs the task on the store's thread, unless the store is closed first. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void later(long nanos, Runnable task) {
    try {
      thread.schedule(task, nanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException closed) {
      // The guard has ended every wait by now.
    }
  }

  <T> CompletableFuture<T> submit(Function<Session, T> work) {
    return CompletableFuture.supplyAsync(() -> connection.use(work), thread);
  }

  <T> CompletableFuture<T> submitToUsageTable(Function<UsageTable, T> work) {
    return CompletableFuture.supplyAsync(() -> withUsageTable(work), thread);
  }

  /** Only on the store's thread. */
  <T> T withUsageTable(Function<UsageTable, T> work) {
    return connection.use(
        session -> {
          if (!tableIsReady) {
            UsageTable.prepare(session, table);
          }
          tableIsReady = false;
          T result = work.apply(new UsageTable(session, table));
          tableIsReady = true;
          return result;
        });
  }

  /** Gives the connection back, and waits at most a second for a database that hangs. */
  @Override
  public void close() {
    later(0, connection::close);
    thread.shutdown();
    try {
      thread.awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
