package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.RespConnection;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Servers that allow less than a plain Redis, as managed services do. */
@Timeout(120)
class RestrictedServerTest {

  private static final String RULES =
      String.join("\n", rule("user", 10), rule("all", 1000, "key=global"));

  @AutoClose private static final RedisCluster oneShard = RedisCluster.startOneShard();
  private static final RedisProcess endpoint = oneShard.primaries().get(0);

  @BeforeEach
  void allowEverything() {
    endpoint.command("ACL", "SETUSER", "default", "+@all", "allkeys");
    endpoint.command("FLUSHALL");
  }

  private static Instance start(String... properties) {
    return new Instance(
        on(endpoint), RULES, "ratelimit.redis.timeout=5s", String.join("\n", properties));
  }

  /** Five clients ask four times their limit, each request under two rules with different keys. */
  private static void assertExactTogether(Instance one, Instance two) {
    List<Boolean> admitted =
        Load.run(
            16,
            200,
            call -> (call % 2 == 0 ? one : two).admits("user", "ann" + call % 5, "all", "any"));

    assertThat(Collections.frequency(admitted, true)).isEqualTo(50);
    one.assertRedisDecidedEverything();
    two.assertRedisDecidedEverything();
  }

  @Test
  void oneEndpointThatEnforcesSlots() {
    try (var lettuce = start(using("lettuce"));
        var jedis = start(using("jedis"))) {
      assertExactTogether(lettuce, jedis);

      lettuce.limiter().resetAll();
      assertThat(Server.keys(endpoint)).isZero();
    }
  }

  @Test
  void anInstanceThatStartsInAnOutageAdaptsBeforeItCallsTheStoreBack() {
    try (var early = start()) {
      endpoint.command("CONFIG", "SET", "requirepass", "closed");
      try (var late = start();
          RespConnection admin = endpoint.connect()) {
        assertThat(late.storeIsUp()).isFalse();
        admin.call("AUTH", "closed");
        admin.call("ACL", "SETUSER", "default", "nopass", "-time");
        late.awaitStore();

        assertThat(late.admits("user", "ann", "all", "any")).isTrue();
        late.assertRedisDecidedEverything();
        admin.call("ACL", "SETUSER", "default", "+time");
        assertThat(early.limiter().peek("user", "ann").remaining()).isEqualTo(9);
      }
    }
  }

  @Test
  void aServerThatRefusesTime() {
    endpoint.command("ACL", "SETUSER", "default", "-time");
    try (var lettuce = start(using("lettuce"));
        var jedis = start(using("jedis"))) {
      assertExactTogether(lettuce, jedis);

      String key = endpoint.command("RANDOMKEY");
      assertThat(Long.parseLong(endpoint.command("PTTL", key))).isPositive();
    }
  }

  @Test
  void timeIsRefusedWhileRunning() {
    try (var app = start()) {
      app.ask(4, "user", "ann");
      endpoint.command("ACL", "SETUSER", "default", "-time");
      app.ask("user", "bob");
      Poll.until("the store is up", Duration.ofSeconds(10), app::storeIsUp);

      assertThat(app.limiter().tryAcquire("user", "ann").remaining()).isEqualTo(5);
    }
  }

  @Test
  void theStoreIsNotBackWhileACommandThatRulesNeedIsRefused() {
    try (var app = start();
        var logs = new Logs()) {
      endpoint.command("ACL", "SETUSER", "default", "-set", "-setrange");
      app.ask("user", "ann");
      endpoint.command("ACL", "SETUSER", "default", "+set");
      Poll.until(
          "a probe names the command",
          Duration.ofSeconds(10),
          () -> logs.outages().toString().contains("SETRANGE"));
      assertThat(app.storeIsUp()).isFalse();

      endpoint.command("ACL", "SETUSER", "default", "+setrange");
      app.awaitStore();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "lettuce, -@scripting, evalsha",
    "jedis, -@scripting, evalsha",
    "lettuce, -mget, MGET",
    "lettuce, resetkeys, key"
  })
  void aUserWhoMayNotRunTheScriptStopsStartUp(String client, String acl, String cause) {
    endpoint.command("ACL", "SETUSER", "default", acl);

    assertThatThrownBy(() -> start(using(client)).close())
        .rootCause()
        .isInstanceOf(InvalidConfigurationException.class)
        .hasMessageContainingAll("cannot run", cause);
  }

  @Test
  void onlyAConcurrencyRuleNeedsSortedSets() {
    String inFlight = rule("streams", 3, "algorithm=concurrency");
    start(inFlight).close();
    endpoint.command("ACL", "SETUSER", "default", "-zcount");
    try (var logs = new Logs();
        var app = start()) {
      assertThat(app.ask("user", "ann")).isEqualTo(ALLOWED);
      assertThat(logs.lines()).anyMatch(line -> line.contains("ZCOUNT"));
      assertThat(Server.keys(endpoint)).isEqualTo(1);
    }

    assertThatThrownBy(() -> start(inFlight).close())
        .rootCause()
        .isInstanceOf(InvalidConfigurationException.class)
        .hasMessageContaining("streams");
  }

  @Test
  void aServerWithoutScriptingStopsStartUp() {
    try (var redis = RedisProcess.start("--rename-command", "EVALSHA", "")) {
      assertThatThrownBy(() -> new Instance(on(redis), RULES).close())
          .rootCause()
          .hasMessageContainingAll("cannot run", "unknown command");
    }
  }

  @Test
  void onePartitionDecidesAllRulesInOneCall() {
    try (var one = start("ratelimit.redis.partitions=1");
        var two = start("ratelimit.redis.partitions=1", using("jedis"))) {
      long calls = one.calls();
      assertThat(one.admits("user", "bob", "all", "any")).isTrue();
      assertThat(one.calls() - calls).isEqualTo(1);

      assertExactTogether(one, two);
      assertThat(one.limiter().peek("all", "any").remaining()).isEqualTo(1000 - 51);
      assertThat(slotsInUse()).hasSize(1);
    }
  }

  @Test
  void partitionsSpreadEvenlyAndAChangeStartsAfresh() {
    try (var three = start("ratelimit.redis.partitions=3");
        var four = start("ratelimit.redis.partitions=4")) {
      IntStream.range(0, 40).forEach(client -> three.ask("user", "client" + client));

      assertThat(slotsInUse().stream().map(slot -> slot * 3 / RedisCluster.SLOTS))
          .containsExactlyInAnyOrder(0, 1, 2);
      assertThat(four.limiter().peek("user", "client0").remaining()).isEqualTo(10);
      three.limiter().resetAll();
      assertThat(Server.keys(endpoint)).isZero();
    }
  }

  @Test
  void aPartitionedNameIsAsTheFormatPageGivesIt() {
    try (var app =
        start(
            "ratelimit.redis.partitions=3",
            "ratelimit.redis.key-prefix=shop",
            "ratelimit.rules.api.limit=1",
            "ratelimit.rules.api.window=1m")) {
      app.ask("api", "alice");

      assertThat(endpoint.command("KEYS", "*")).isEqualTo("shop:1LtNO6t9_n6hKBxND29{3-0}");
    }
  }

  private static Set<Integer> slotsInUse() {
    return endpoint.command("KEYS", "*").lines().map(oneShard::slotOf).collect(Collectors.toSet());
  }
}
