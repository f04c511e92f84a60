package dev.ratelimit.store;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.store.jdbc.SqlInstance;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** For tests that run on memory, Redis and both databases, under one controlled clock. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class AllStores {

  /** Which store. */
  public enum Kind {
    MEMORY,
    REDIS,
    POSTGRESQL,
    MARIADB
  }

  /** A midnight, so the start of every window that divides a day. */
  protected static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

  protected static final long MINUTE = 60_000;

  protected final SettableClock clock = new SettableClock();
  protected final MemoryStore memory = TestStores.memory(clock, 100_000);
  protected final TestStores.OnRedis redis = TestStores.redis(clock, false);
  private final Map<SqlDatabase, SqlInstance> databases = new EnumMap<>(SqlDatabase.class);

  @BeforeEach
  void rewind() {
    at(0);
  }

  @AfterAll
  void closeStores() {
    memory.close();
    redis.close();
    databases.values().forEach(SqlInstance::close);
  }

  protected Client client(Kind kind, Algorithm algorithm, Quota quota) {
    RateLimitStore store =
        switch (kind) {
          case MEMORY -> memory;
          case REDIS -> redis.store();
          case POSTGRESQL -> sql(SqlDatabase.POSTGRESQL);
          case MARIADB -> sql(SqlDatabase.MARIADB);
        };
    return Client.of(store, algorithm, quota);
  }

  private RateLimitStore sql(SqlDatabase database) {
    return databases.computeIfAbsent(database, key -> SqlInstance.started(key, clock)).store();
  }

  protected void at(long millisAfterStart) {
    clock.set(Instant.ofEpochMilli(START + millisAfterStart));
  }

  protected void advance(long millis) {
    clock.advance(Duration.ofMillis(millis));
  }
}
