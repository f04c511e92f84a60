package dev.ratelimit.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.proxy.optimization.Optimization;
import io.github.bucket4j.postgresql.Bucket4jPostgreSQL;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.jdbc.core.JdbcTemplate;

/** The alternatives on PostgreSQL. */
final class SqlPeers {

  /** A token bucket in one statement, as teams write by hand. It changes no row if it refuses. */
  private static final String UPSERT =
      """
      INSERT INTO buckets VALUES (?, floor(extract(epoch FROM now()) * 1000) + ?)
      ON CONFLICT (id) DO UPDATE SET full_at = greatest(buckets.full_at + ?, excluded.full_at)
      WHERE buckets.full_at + ? - excluded.full_at < ?""";

  private SqlPeers() {}

  static HikariDataSource pool(Workload workload) {
    var pool = new HikariDataSource();
    pool.setJdbcUrl(workload.get("url", ""));
    pool.setMaximumPoolSize(workload.number("pool", 10));
    return pool;
  }

  static Contestant upsert(Workload workload) {
    HikariDataSource pool = pool(workload);
    var jdbc = new JdbcTemplate(pool);
    jdbc.execute(
        "CREATE TABLE buckets (id text COLLATE \"C\" PRIMARY KEY, full_at bigint) WITH (fillfactor = 70)");
    long interval = Duration.ofDays(1).toMillis() / workload.refillPerDay();
    long depth = interval * workload.burst();
    return Peers.closing(
        key -> jdbc.update(UPSERT, key, interval, interval, interval, depth) == 1, pool::close);
  }

  static Contestant bucket4j(Workload workload, Optimization optimization) {
    HikariDataSource pool = pool(workload);
    new JdbcTemplate(pool)
        .execute("CREATE TABLE bucket (id bigint PRIMARY KEY, state bytea) WITH (fillfactor = 70)");
    var buckets = Bucket4jPostgreSQL.selectForUpdateBasedBuilder(pool).build();
    var settings = BucketConfiguration.builder().addLimit(Peers.bandwidth(workload)).build();
    var ids = new AtomicLong();
    return Peers.closing(
        Peers.perKey(
            key -> {
              Bucket bucket =
                  buckets
                      .builder()
                      .withOptimization(optimization)
                      .build(ids.incrementAndGet(), () -> settings);
              // Creates its row: batching throws if many callers find it missing at once.
              bucket.getAvailableTokens();
              return bucket;
            },
            bucket -> bucket.tryConsume(1)),
        pool::close);
  }
}
