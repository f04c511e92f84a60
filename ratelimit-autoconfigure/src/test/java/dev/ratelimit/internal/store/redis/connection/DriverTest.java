package dev.ratelimit.internal.store.redis.connection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

@Timeout(60)
class DriverTest {

  private static final LuaScript SCRIPT = new LuaScript("return 'done'");
  private static final byte[][] KEYS = {{'k'}};

  /** The deadlines count only time in which the heartbeat completes. */
  @Test
  void jedisTellsItsOwnStalledThreadFromASilentRedis() {
    try (var redis = RedisProcess.start()) {
      var factory =
          new JedisConnectionFactory(new RedisStandaloneConfiguration(redis.host(), redis.port()));
      factory.afterPropertiesSet();
      try (var driver = new Driver(factory, Duration.ofSeconds(30))) {
        Link link = driver.newLink();
        link.run(SCRIPT, KEYS).join();

        redis.freeze();
        var stalled = new CompletableFuture<Boolean>();
        var released = new CompletableFuture<Boolean>();
        var first = link.run(SCRIPT, KEYS).thenRun(() -> stall(stalled, released));
        assertThat(driver.heartbeat()).succeedsWithin(Duration.ofSeconds(10));

        redis.thaw();
        stalled.join();
        var second = link.run(SCRIPT, KEYS);
        CompletableFuture<?> heartbeat = driver.heartbeat();
        assertThat(heartbeat).isNotDone();

        released.complete(true);
        assertThat(CompletableFuture.allOf(heartbeat, first, second))
            .succeedsWithin(Duration.ofSeconds(10));
      } finally {
        factory.destroy();
      }
    }
  }

  private static void stall(CompletableFuture<Boolean> started, CompletableFuture<Boolean> end) {
    started.complete(true);
    end.join();
  }
}
