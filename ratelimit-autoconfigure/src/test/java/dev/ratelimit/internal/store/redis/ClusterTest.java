package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.FAILED_OPEN;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static dev.ratelimit.internal.store.redis.OutageTest.RECOVERY;
import static dev.ratelimit.internal.store.redis.OutageTest.SHORT_WAIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

@Timeout(180)
class ClusterTest {

  private static final List<String> CLIENTS =
      IntStream.range(0, 60).mapToObj(number -> "client-" + number).toList();

  @AutoClose private static final RedisCluster cluster = RedisCluster.start();

  private static Instance start(RedisCluster servers, String client, String... more) {
    return new Instance(
        String.join("\n", more),
        using(client),
        "spring.data.redis.cluster.nodes=" + String.join(",", servers.nodes()),
        "ratelimit.redis.key-prefix=" + client,
        rule("user", 5),
        rule("all", 100, "key=global"),
        rule("minute", 1_000_000),
        rule("hour", 1_000_000, "algorithm=sliding-window-log"));
  }

  @BeforeEach
  void empty() {
    cluster.primaries().forEach(node -> node.command("FLUSHALL"));
  }

  private static String keyName(Instance app, String client) {
    return KeyNames.hashTagOf(app.chargeOf("minute", client, 1).key());
  }

  /** The clients whose keys are on the given node, and the others. */
  private static Map<Boolean, List<String>> split(
      Instance app, RedisCluster servers, RedisProcess node) {
    return CLIENTS.stream()
        .collect(
            Collectors.partitioningBy(
                client -> servers.ownerOf(keyName(app, client)).equals(node)));
  }

  private static List<Decision.Status> askEach(Instance app, List<String> clients) {
    return clients.stream().map(client -> app.ask("minute", client)).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aRefundIsNotOvertaken(String client) {
    try (var app = start(cluster, client, "ratelimit.redis.timeout=30s", rule("one", 1))) {
      assertThat(Load.run(48, 48, key -> app.refusalsBetweenRefunds("one", "key" + key, 100)))
          .containsOnly(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void clientsSpreadOverAllShardsAndResetAllFindsThem(String client) {
    try (var app = start(cluster, client)) {
      long calls = app.calls();
      assertThat(CLIENTS).allMatch(key -> app.admits("minute", key, "hour", key));

      assertThat(app.calls() - calls).as("one call for both rules").isEqualTo(CLIENTS.size());
      assertThat(cluster.primaries()).allMatch(node -> Server.keys(node) > 20);
      app.limiter().resetAll();
      assertThat(cluster.primaries()).allMatch(node -> Server.keys(node) == 0);
      app.assertRedisDecidedEverything();
    }
  }

  @Test
  void redissonSharesTheCountWithLettuce() {
    Class<?> starter =
        Instance.forThisBoot(
            "org.redisson.spring.starter.RedissonAutoConfigurationV4",
            "org.redisson.spring.starter.RedissonAutoConfigurationV2");
    try (var lettuce = start(cluster, "lettuce");
        var redisson =
            Instance.with(
                beans -> beans.register(starter),
                "spring.data.redis.cluster.nodes=" + String.join(",", cluster.nodes()),
                "ratelimit.redis.key-prefix=lettuce",
                "ratelimit.redis.timeout=5s",
                rule("user", 5),
                rule("all", 100, "key=global"))) {
      assertThat(redisson.bean(RedisConnectionFactory.class).getClass().getName())
          .startsWith("org.redisson");
      var admitted =
          Load.run(
              16,
              110,
              call ->
                  (call % 2 == 0 ? redisson : lettuce)
                      .admits("user", CLIENTS.get(call % 11), "all", "any"));

      assertThat(Collections.frequency(admitted, true)).isEqualTo(55);
      redisson.assertRedisDecidedEverything();
      redisson.limiter().resetAll();
      assertThat(cluster.primaries()).allMatch(node -> Server.keys(node) == 0);
    }
  }

  @Test
  void aUserWithANameAndNoPassword() {
    for (RedisProcess node : cluster.primaries()) {
      node.command("ACL", "SETUSER", "named", "on", "nopass", "allkeys", "+@all");
      node.command("ACL", "SETUSER", "default", "-@scripting");
    }
    try (var app = start(cluster, "lettuce", "spring.data.redis.username=named")) {
      assertThat(askEach(app, CLIENTS)).containsOnly(ALLOWED);
      app.assertRedisDecidedEverything();
    } finally {
      cluster.primaries().forEach(node -> node.command("ACL", "SETUSER", "default", "+@all"));
    }
  }

  @Test
  void theUrlOfOneNodeLeadsToAllShards() {
    try (var app =
        new Instance("ratelimit.redis.url=redis://" + cluster.nodes().get(0), rule("minute", 9))) {
      assertThat(askEach(app, CLIENTS)).containsOnly(ALLOWED);
      app.assertRedisDecidedEverything();
      assertThat(cluster.primaries()).allMatch(node -> Server.keys(node) > 0);
      app.limiter().resetAll();
      assertThat(cluster.primaries()).allMatch(node -> Server.keys(node) == 0);
    }
  }

  @Test
  void oneClientsRequestsAreBatched() {
    try (var app = start(cluster, "lettuce")) {
      long calls = app.calls();
      var decisions =
          Stream.generate(() -> app.limiter().tryAcquireAsync("minute", "a")).limit(2000).toList();

      assertThat(decisions).allMatch(decision -> decision.join().status() == ALLOWED);
      assertThat(app.calls() - calls).isLessThan(1500);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void rulesInDifferentSlotsNeverOverAdmitAndRefundOneAnother(String client) {
    try (var app = start(cluster, client)) {
      // Ten users want twice their quota, which is half of the global one.
      var first =
          Load.run(16, 100, call -> app.admits("user", CLIENTS.get(call % 10), "all", "any"));
      assertThat(Collections.frequency(first, true)).isEqualTo(50);
      Poll.until(
          "the global rule is refunded", () -> app.limiter().peek("all", "any").remaining() == 50);

      List<String> rest = CLIENTS.subList(10, 60);
      var second = Load.run(16, 200, call -> app.admits("user", rest.get(call % 50), "all", "any"));
      assertThat(Collections.frequency(second, true)).isEqualTo(50);
      Poll.until(
          "the users are refunded",
          () ->
              rest.stream()
                      .mapToLong(user -> 5 - app.limiter().peek("user", user).remaining())
                      .sum()
                  == 50);
      app.assertRedisDecidedEverything();
    }
  }

  @ParameterizedTest
  @CsvSource({"lettuce, true", "lettuce, false", "jedis, true", "jedis, false"})
  void aBurstThatRedisTurnsAwayIsChargedOnce(String client, boolean slotsMoved) {
    try (var app = start(cluster, client, "ratelimit.redis.timeout=30s")) {
      if (slotsMoved) {
        List<String> onLast = split(app, cluster, cluster.primaries().get(2)).get(true);
        onLast
            .subList(onLast.size() - 3, onLast.size())
            .forEach(key -> move(keyName(app, key), cluster.primaries().get(0)));
      } else {
        cluster.primaries().forEach(node -> node.command("SCRIPT", "FLUSH"));
      }
      var decisions =
          CLIENTS.stream().map(key -> app.limiter().tryAcquireAsync("hour", key)).toList();

      assertThat(decisions).allMatch(decision -> decision.join().remaining() == 999_999);
      assertThat(CLIENTS).allMatch(key -> app.limiter().peek("hour", key).remaining() == 999_999);
      app.assertRedisDecidedEverything();
    }
  }

  @Test
  void reshardingUnderLoadLosesNoCountAndAFrozenShardHoldsUpNoOther() {
    RedisProcess target = cluster.primaries().get(1);
    try (var lettuce = start(cluster, "lettuce");
        var jedis = start(cluster, "jedis")) {
      List<Instance> apps = List.of(lettuce, jedis);
      List<String> moved =
          split(lettuce, cluster, cluster.primaries().get(0)).get(true).subList(0, 8);
      var resharding =
          CompletableFuture.runAsync(
              () -> moved.forEach(client -> move(keyName(lettuce, client), target)));
      List<Integer> rounds =
          Load.run(4, 4, thread -> chargeUntil(resharding, apps.get(thread % 2), moved));
      resharding.join();

      for (int i = 0; i < 2; i++) {
        Instance app = apps.get(i);
        long left = 1_000_000L - rounds.get(i) - rounds.get(i + 2);
        app.assertRedisDecidedEverything();
        assertThat(moved)
            .allSatisfy(
                client ->
                    assertThat(app.limiter().peek("hour", client).remaining()).isEqualTo(left));
      }

      Map<Boolean, List<String>> onTarget = split(lettuce, cluster, target);
      target.freeze();
      try {
        assertThat(Load.time(() -> assertOnlyTheseFail(lettuce, onTarget))).isLessThan(RECOVERY);
        assertOnlyTheseFail(jedis, onTarget);
      } finally {
        target.thaw();
      }
      apps.forEach(ClusterTest::awaitEveryKey);
      Poll.until(
          "the Cluster is whole",
          () ->
              cluster.primaries().stream()
                  .noneMatch(node -> node.command("CLUSTER", "NODES").contains("fail")));
    }
  }

  private static void move(String key, RedisProcess target) {
    int slot = cluster.slotOf(key);
    cluster.moveSlots(slot, slot, cluster.ownerOf(key), target);
  }

  private static int chargeUntil(Future<?> end, Instance app, List<String> clients) {
    int rounds = 0;
    do {
      assertThat(clients).allMatch(client -> app.admits("minute", client, "hour", client));
      rounds++;
    } while (!end.isDone());
    return rounds;
  }

  private static void assertOnlyTheseFail(Instance app, Map<Boolean, List<String>> lost) {
    assertThat(askEach(app, lost.get(true))).containsOnly(FAILED_OPEN);
    assertThat(askEach(app, lost.get(false))).containsOnly(ALLOWED);
  }

  @Test
  void aReplicaTakesOverAKilledShardAndThenAFrozenOne() {
    try (var servers = RedisCluster.startWithReplicas();
        var lettuce = start(servers, "lettuce");
        var jedis = start(servers, "jedis");
        var logs = new Logs()) {
      Map<Boolean, List<String>> onKilled = split(lettuce, servers, servers.primaries().get(0));
      Map<Boolean, List<String>> onFrozen = split(lettuce, servers, servers.primaries().get(2));
      String spent = onKilled.get(true).get(0);
      lettuce.ask(5, "user", spent);
      Poll.until(
          "the count is replicated",
          () ->
              Server.info(servers.primaries().get(0), "master_repl_offset:")
                  <= Server.info(servers.replicas().get(0), "slave_repl_offset:"));

      servers.primaries().get(0).kill();
      assertOnlyTheseFail(lettuce, onKilled);
      assertOnlyTheseFail(jedis, onKilled);
      awaitPromotion(servers.replicas().get(0));
      assertThat(lettuce.awaitStore()).isLessThan(RECOVERY);
      assertThat(lettuce.ask("user", spent)).isEqualTo(REFUSED);
      assertThat(askEach(lettuce, CLIENTS)).containsOnly(ALLOWED);
      awaitEveryKey(jedis);

      servers.primaries().get(2).freeze();
      assertThat(Load.time(() -> lettuce.ask("minute", onFrozen.get(true).get(0))))
          .isLessThan(SHORT_WAIT);
      assertOnlyTheseFail(lettuce, onFrozen);
      awaitPromotion(servers.replicas().get(2));
      assertThat(lettuce.awaitStore()).isLessThan(RECOVERY);
      assertThat(askEach(lettuce, CLIENTS)).containsOnly(ALLOWED);
      assertThat(logs.lines())
          .allMatch(line -> line.matches("(The rate limit store|Overrides cannot be read).*"))
          .hasSizeLessThan(15);
      servers.primaries().get(2).kill();
    }
  }

  /** A seed that was once in the Cluster can answer first, with a view that is no longer true. */
  @Test
  void aProbeForALostShardLeavesTheOthersWhereTheyAre() {
    RedisProcess lost = cluster.primaries().get(0);
    try (var outdated = RedisCluster.startOneShard()) {
      RedisProcess stranger = outdated.primaries().get(0);
      stranger.freeze();
      String seeds = "spring.data.redis.cluster.nodes=" + lost.address() + "," + stranger.address();
      try (var app = new Instance(seeds, rule("minute", 9))) {
        Map<Boolean, List<String>> onLost = split(app, cluster, lost);
        askEach(app, CLIENTS);
        List<RedisProcess> nodes = cluster.primaries();
        nodes.forEach(node -> node.command("ACL", "SETUSER", "default", "-cluster"));
        lost.command("CONFIG", "SET", "maxmemory", "1");
        try {
          stranger.thaw();
          app.ask("minute", onLost.get(true).get(0));
          app.awaitStore();

          assertThat(onLost.get(false))
              .allMatch(client -> app.limiter().peek("minute", client).remaining() == 8);
        } finally {
          lost.command("CONFIG", "SET", "maxmemory", "0");
          nodes.forEach(node -> node.command("ACL", "SETUSER", "default", "+@all"));
        }
      }
    }
  }

  private static void awaitEveryKey(Instance app) {
    Poll.until(
        "all keys are counted",
        () -> app.storeIsUp() && !askEach(app, CLIENTS).contains(FAILED_OPEN));
  }

  private static void awaitPromotion(RedisProcess replica) {
    Poll.until("the replica is promoted", () -> replica.command("ROLE").startsWith("master"));
  }

  @Test
  void aClusterThatIsSilentAtStartIsFoundLater() {
    cluster.primaries().forEach(RedisProcess::freeze);
    try (var logs = new Logs();
        var app = start(cluster, "lettuce")) {
      try {
        assertThat(askEach(app, CLIENTS)).containsOnly(FAILED_OPEN);
      } finally {
        cluster.primaries().forEach(RedisProcess::thaw);
      }
      awaitEveryKey(app);
      assertThat(logs.lines()).noneMatch(line -> line.contains("Unable to connect"));
    }
  }
}
