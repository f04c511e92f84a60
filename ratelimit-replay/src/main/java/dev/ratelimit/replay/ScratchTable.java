package dev.ratelimit.replay;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.guard.GuardedStore;
import dev.ratelimit.internal.store.jdbc.JdbcSettings;
import dev.ratelimit.internal.store.jdbc.JdbcStore;
import dev.ratelimit.store.RateLimitStore;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The SQL store on a table of this replay's own. In an application's table, its sweeps would take
 * the replay's rows, which expire in the past.
 */
final class ScratchTable implements AutoCloseable {

  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final String name = "ratelimit_replay_" + UUID.randomUUID().toString().replace("-", "");
  private final HikariDataSource pool = new HikariDataSource();
  private final GuardedStore store;

  ScratchTable(String url, RateLimitClock clock) {
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(2);
    try {
      pool.getConnection().close();
      // A repeated refusal leaves the request's other rules unasked, and so uncounted.
      var table = new JdbcStore(pool, new JdbcSettings(name, "replay", TIMEOUT, false, clock));
      store = new GuardedStore(table, clock, new StoreHealth(event -> {}), nanos -> {});
    } catch (SQLException | RuntimeException e) {
      pool.close();
      throw new ReplayException("--jdbc: " + e.getMessage());
    }
  }

  RateLimitStore store() {
    return store;
  }

  @Override
  public void close() {
    try (pool) {
      store.close();
      new JdbcTemplate(pool).execute("DROP TABLE " + name);
    }
  }
}
