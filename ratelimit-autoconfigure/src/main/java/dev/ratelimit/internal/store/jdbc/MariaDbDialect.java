package dev.ratelimit.internal.store.jdbc;

import java.util.List;
import org.springframework.jdbc.core.JdbcOperations;

/** MariaDB: MySQL's statements in two round trips, as it takes a block of them as one. */
final class MariaDbDialect extends MySqlDialect {

  MariaDbDialect(JdbcOperations jdbc, Timeouts timeouts) {
    super(jdbc, timeouts);
  }

  @Override
  public List<Sql> begin() {
    return List.of(beginAndSet(""), Sql.of("SET TRANSACTION ISOLATION LEVEL READ COMMITTED"));
  }

  @Override
  public List<Sql> combine(List<Sql> statements) {
    return List.of(Sql.joined("BEGIN NOT ATOMIC ", statements, "; END"));
  }
}
