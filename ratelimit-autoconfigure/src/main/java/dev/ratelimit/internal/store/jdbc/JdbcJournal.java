package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.internal.store.overrides.Journal;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/**
 * The journal of overrides, as a row for each line. No statement holds a lock beyond its own end.
 */
final class JdbcJournal implements Journal {
  private static final int ROWS_PER_DELETE = 2000;

  /**
   * The pause before an unusable table is tried again, so that errors do not fill the database's
   * log.
   */
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final Database database;
  private final JdbcSettings settings;
  private final String table;
  private final String application;

  private boolean tableIsReady;
  private @Nullable UnusableDatabaseException unusable;
  private long unusableSinceNanos;

  JdbcJournal(Database database, JdbcSettings settings) {
    this.database = database;
    this.settings = settings;
    table = settings.table() + "_overrides";
    application = new RowIds(settings.keyPrefix()).beforeAll();
  }

  @Override
  public Page read(long position, int maxLines, boolean withTime) {
    return run(
        (session, name) -> {
          List<String> lines = new ArrayList<>();
          long[] oldest = {1};
          session
              .jdbc()
              .query(
                  """
              SELECT (SELECT MIN(seq) FROM %s WHERE application = ?), entry FROM %1$s
              WHERE application = ? AND seq >= ? ORDER BY seq LIMIT ?"""
                      .formatted(name),
                  row -> {
                    oldest[0] = row.getLong(1);
                    lines.add(row.getString(2));
                  },
                  application,
                  application,
                  position,
                  maxLines);
          return new Page(
              oldest[0], lines, withTime && settings.clock() == null ? session.now() : null);
        });
  }

  @Override
  public boolean append(long last, List<String> lines) {
    var added = new StringJoiner(" UNION ALL ");
    List<Object> values = new ArrayList<>(List.of(application, application));
    for (int i = 0; i < lines.size(); i++) {
      added.add("SELECT " + (i + 1) + " AS n, ? AS entry");
      values.add(lines.get(i));
    }
    values.add(last);
    String insert =
        """
        INSERT INTO %s (application, seq, entry) SELECT ?, newest.seq + added.n, added.entry
        FROM (SELECT COALESCE(MAX(seq), 0) AS seq FROM %1$s WHERE application = ?) newest, (%s) added
        WHERE newest.seq = ? ORDER BY added.n""";
    return run(
        (session, name) -> {
          try {
            return session.jdbc().update(insert.formatted(name, added), values.toArray()) > 0;
          } catch (DuplicateKeyException | ConcurrencyFailureException anotherWasFirst) {
            return false;
          }
        });
  }

  @Override
  public void dropBefore(long position) {
    Page kept = read(position, 1, false);
    if (!kept.lines().isEmpty()) {
      delete(Math.min(position, kept.oldest() + ROWS_PER_DELETE));
    }
  }

  /** From the start, in steps that keep no request waiting. */
  @Override
  public void clear() {
    for (Page page = read(0, 1, false); !page.lines().isEmpty(); page = read(0, 1, false)) {
      delete(page.oldest() + ROWS_PER_DELETE);
    }
  }

  private void delete(long before) {
    run(
        (session, name) ->
            session
                .jdbc()
                .update(
                    "DELETE FROM " + name + " WHERE application = ? AND seq < ?",
                    application,
                    before));
  }

  private <T> T run(BiFunction<Session, String, T> work) {
    return database
        .submit(
            session -> {
              prepare(session);
              // After a failure the table may have gone with a restored database.
              tableIsReady = false;
              T result = work.apply(session, session.quote(table));
              tableIsReady = true;
              return result;
            })
        .orTimeout(settings.timeout().toMillis() + 5000, TimeUnit.MILLISECONDS)
        .join();
  }

  private void prepare(Session session) {
    if (unusable != null && System.nanoTime() - unusableSinceNanos < RETRY_NANOS) {
      throw unusable;
    }
    try {
      if (!tableIsReady) {
        Tables.prepare(
            session, table, "ratelimit_usage_overrides", List.of("application", "seq", "entry"));
      }
    } catch (UnusableDatabaseException e) {
      unusable = e;
      unusableSinceNanos = System.nanoTime();
      throw e;
    }
  }
}
