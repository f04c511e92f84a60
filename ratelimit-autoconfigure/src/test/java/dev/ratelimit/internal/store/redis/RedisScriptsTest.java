package dev.ratelimit.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.internal.store.redis.connection.Driver;
import dev.ratelimit.internal.store.redis.connection.LuaScript;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@Timeout(60)
class RedisScriptsTest {

  private static final LuaScript JOIN = new LuaScript("return KEYS[2] .. ARGV[1] .. ARGV[2]");
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  @Test
  void anyScriptRunsAndAFrozenRedisHoldsNoCaller() {
    try (var redis = RedisProcess.start()) {
      var factory =
          new LettuceConnectionFactory(
              new RedisStandaloneConfiguration(redis.host(), redis.port()));
      factory.afterPropertiesSet();
      try (var driver = new Driver(factory, PATIENCE)) {
        var scripts = new RedisScripts(driver);
        Supplier<CompletableFuture<String>> run =
            () -> scripts.run(JOIN, List.of("{x}a", "{x}b"), List.of("é", "!"));
        assertThat(run.get()).succeedsWithin(PATIENCE).isEqualTo("{x}bé!");

        redis.freeze();
        assertThat(run.get())
            .isNotDone()
            .failsWithin(PATIENCE)
            .withThrowableThat()
            .withCauseInstanceOf(TimeoutException.class);

        redis.restart();
        assertThat(run.get()).succeedsWithin(PATIENCE).isEqualTo("{x}bé!");
      } finally {
        factory.destroy();
      }
    }
  }
}
