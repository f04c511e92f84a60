package dev.ratelimit.autoconfigure;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.TypeReference;

/** What the Redis store reads from a running client, and what its health deadline reflects on. */
final class RedisRuntimeHints {

  private static final String FACTORIES = "org.springframework.data.redis.connection.";

  private RedisRuntimeHints() {}

  static void register(RuntimeHints hints, @Nullable ClassLoader loader) {
    Map.of(
            FACTORIES + "lettuce.LettuceConnectionFactory",
            "configuration",
            FACTORIES + "jedis.JedisConnectionFactory",
            "clientConfig",
            "io.lettuce.core.RedisClient",
            "redisURI",
            "io.lettuce.core.cluster.RedisClusterClient",
            "initialUris")
        .forEach(
            (client, field) ->
                hints
                    .reflection()
                    .registerTypeIfPresent(
                        loader,
                        client,
                        type ->
                            type.withField(field)
                                .withMembers(MemberCategory.INVOKE_DECLARED_METHODS)));
    for (String health :
        List.of(
            "org.springframework.boot.health.contributor.",
            "org.springframework.boot.actuate.health.")) {
      for (String indicator : List.of("HealthIndicator", "ReactiveHealthIndicator")) {
        hints.proxies().registerJdkProxy(TypeReference.of(health + indicator));
      }
      for (String type :
          List.of("Health", "Health$Builder", "HealthIndicator", "ReactiveHealthIndicator")) {
        hints
            .reflection()
            .registerTypeIfPresent(loader, health + type, MemberCategory.INVOKE_PUBLIC_METHODS);
      }
    }
  }
}
