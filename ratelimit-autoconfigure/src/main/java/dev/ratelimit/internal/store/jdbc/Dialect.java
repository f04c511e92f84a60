package dev.ratelimit.internal.store.jdbc;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/**
 * One database's SQL. Transactions begin and end in that SQL, not by calls to the driver, so that
 * several steps share a round trip, and whatever a transaction sets ends with it.
 */
interface Dialect {

  /** A key's usage as it is saved. An empty state stands for a key that has used nothing. */
  @SuppressWarnings("ArrayRecordComponent") // rows are never compared
  record Row(String id, long expiresAt, byte[] state) {}

  /** The name in its DDL file: "postgresql", or "mysql" for MariaDB too. */
  String name();

  String quote(String identifier);

  /** An expression for the database's clock, in milliseconds since the epoch. */
  String now();

  /** Begins a transaction at READ COMMITTED, under the {@link Timeouts}. */
  List<Sql> begin();

  /** Locks the rows in the order given, and inserts the missing ones empty. */
  Sql lock(String table, List<String> ids);

  /** A condition that holds for these ids. */
  Sql isAnyOf(List<String> ids);

  /** Overwrites rows that are locked. */
  Sql write(String table, List<Row> rows);

  /** Deletes the rows that meet the condition, locking them in the order of their ids. */
  Sql delete(String table, Sql condition);

  /** Commits, or fails if the transaction has stalled since the given time on its clock. */
  Sql commit(long lastHeardAt);

  /** Ends a transaction that has changed no usage. */
  Sql release(long lastHeardAt);

  List<Sql> rollBack();

  /** The same statements, in as few round trips as the database allows. */
  List<Sql> combine(List<Sql> statements);

  /** Adjusts a statement before it runs. */
  default void configure(Statement statement) throws SQLException {}
}
