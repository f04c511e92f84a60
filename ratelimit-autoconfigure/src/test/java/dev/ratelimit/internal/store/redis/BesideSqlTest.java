package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.FAILED_OPEN;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

@Timeout(120)
class BesideSqlTest {

  @Test
  void eachRuleLeasesFromItsOwnStoreAndOutlivesTheOther() {
    var database = new DriverManagerDataSource(SharedDatabase.of(SqlDatabase.POSTGRESQL).url());
    try (var redis = RedisProcess.start();
        var app =
            Instance.with(
                beans -> beans.registerBean(DataSource.class, () -> database),
                on(redis),
                "ratelimit.redis.timeout=30s",
                "ratelimit.jdbc.timeout=30s",
                "ratelimit.jdbc.key-prefix=" + UUID.randomUUID(),
                rule("burst", 10_000, "lease=50"),
                rule("monthly", 10_000, "lease=50", "store=jdbc"))) {
      long calls = app.calls();
      assertThat(app.ask(500, "burst", "a")).containsOnly(ALLOWED);
      assertThat(app.ask(500, "monthly", "a")).containsOnly(ALLOWED);
      assertThat(app.calls() - calls).isLessThan(400);

      redis.kill();
      assertThat(app.ask("burst", "b")).isEqualTo(FAILED_OPEN);
      assertThat(app.ask(500, "monthly", "a")).containsOnly(ALLOWED);
      Poll.until(
          "the database has counted every request and has its other permits back",
          () -> app.limiter().peek("monthly", "a").remaining() == 9_000);
    }
  }
}
