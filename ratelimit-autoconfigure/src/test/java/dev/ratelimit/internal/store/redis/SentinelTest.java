package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.FAILED_OPEN;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static dev.ratelimit.internal.store.redis.OutageTest.RECOVERY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.RedisSentinel;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class SentinelTest {

  @AutoClose private final RedisSentinel servers = RedisSentinel.start();

  private Instance start(String client, String sentinels, String... more) {
    return new Instance(
        String.join("\n", more),
        using(client),
        "spring.data.redis.sentinel.master=" + servers.masterName(),
        "spring.data.redis.sentinel.nodes=" + sentinels,
        "spring.data.redis.database=3",
        rule("api", 3));
  }

  @Test
  void bothClientsFollowAFailoverAndKeepTheCount() {
    try (var lettuce = start("lettuce", servers.sentinel().address());
        var jedis = start("jedis", servers.sentinel().address())) {
      assertThat(List.of(lettuce.ask("api", "a"), jedis.ask("api", "a"))).containsOnly(ALLOWED);
      Poll.until("the count is replicated", () -> replicaHasCaughtUp());

      servers.primary().kill();
      assertThat(List.of(lettuce.ask("api", "a"), jedis.ask("api", "a"))).containsOnly(FAILED_OPEN);
      servers.awaitFailover();

      assertThat(lettuce.awaitStore().plus(jedis.awaitStore())).isLessThan(RECOVERY);
      assertThat(List.of(lettuce.ask("api", "a"), jedis.ask("api", "a")))
          .containsExactly(ALLOWED, REFUSED);
      assertThat(Server.info(servers.replica(), "db3:keys=")).isEqualTo(1);
    }
  }

  @Test
  void aPlannedFailoverIsFollowedLongBeforeTheOldPrimaryStepsDown() {
    try (var lettuce = start("lettuce", servers.sentinel().address(), Instance.TIME_TO_CONNECT);
        var jedis = start("jedis", servers.sentinel().address(), Instance.TIME_TO_CONNECT)) {
      servers.sentinel().command("SENTINEL", "FAILOVER", servers.masterName());
      servers.awaitFailover();

      for (Instance app : List.of(lettuce, jedis)) {
        long keys = Server.info(servers.replica(), "db3:keys=");
        Poll.until(
            "a client is counted in the new primary",
            RECOVERY,
            () ->
                app.ask("api", UUID.randomUUID().toString()) == ALLOWED
                    && Server.info(servers.replica(), "db3:keys=") > keys);
        app.assertRedisDecidedEverything();
      }
    }
  }

  private boolean replicaHasCaughtUp() {
    return Server.info(servers.primary(), "master_repl_offset:")
        <= Server.info(servers.replica(), "slave_repl_offset:");
  }

  @Test
  void aFrozenPrimaryAndAnAbsentSentinelFloodNoLog() {
    try (var absent = RedisProcess.reserve();
        var app = start("lettuce", absent.address() + "," + servers.sentinel().address());
        var logs = new Logs()) {
      assertThat(app.ask("api", "a")).isEqualTo(ALLOWED);
      servers.primary().freeze();
      assertThat(app.ask("api", "b")).isEqualTo(FAILED_OPEN);
      servers.awaitFailover();

      assertThat(app.awaitStore()).isLessThan(RECOVERY);
      assertThat(app.ask(4, "api", "b")).containsExactly(ALLOWED, ALLOWED, ALLOWED, REFUSED);
      assertThat(logs.lines())
          .filteredOn(line -> !line.startsWith("Overrides cannot be read"))
          .allMatch(line -> line.startsWith("The rate limit store"))
          .hasSizeLessThan(5);
    }
  }
}
