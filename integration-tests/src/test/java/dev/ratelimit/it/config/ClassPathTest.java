package dev.ratelimit.it.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.SharedRedis;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The starter alone, with Redis, and with a servlet container but no Reactor. */
class ClassPathTest extends OwnJvm {

  private static final String WEB =
      "(spring-web(mvc)?|spring-boot-(webmvc|servlet|tomcat|web-server|http-converter)|tomcat-embed-core)-\\d.*";
  private static final String REDIS =
      "(spring-data-|spring-boot-(data-|netty|transaction|persistence)|spring-tx|lettuce|netty|reactor|reactive-streams|redis-authx).*";

  @Test
  void theStarterAlone() throws Exception {
    assertThat(run(BatchApp.class, STARTER))
        .contains("with the memory store", "api [true, true, false], job [true, false]");
  }

  @Test
  void theStarterAndRedis() throws Exception {
    String output =
        run(
            BatchApp.class,
            STARTER + "|" + REDIS,
            "--ratelimit.store=redis",
            "--ratelimit.redis.timeout=30s",
            "--spring.application.name=" + UUID.randomUUID(),
            "--spring.data.redis.host=" + SharedRedis.host(),
            "--spring.data.redis.port=" + SharedRedis.port());
    assertThat(output)
        .contains("with the redis store", "api [true, true, false], job [true, false]");
  }

  @Test
  void theStarterAndAWebServerWithTheApplicationsOwnCache() throws Exception {
    String output =
        run(
            WebApp.class,
            STARTER + "|" + WEB + "|spring-boot-cache-.*|spring-context-support-.*",
            "--ratelimit.rules.api.paths=/**",
            "--server.port=0",
            "--server.address=127.0.0.1");
    assertThat(output).contains("statuses [200, 200, 429], caches ConcurrentMapCacheManager");
  }
}
