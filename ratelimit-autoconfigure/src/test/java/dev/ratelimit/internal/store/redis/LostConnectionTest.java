package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections that the network loses while Redis is well. */
@Timeout(120)
class LostConnectionTest {

  @AutoClose private static final RedisCluster oneShard = RedisCluster.startOneShard();
  @AutoClose private static final RedisProcess single = RedisProcess.start();

  @ParameterizedTest
  @CsvSource({"lettuce, DROPPED", "lettuce, RESET", "jedis, DROPPED", "jedis, RESET"})
  void anIdleConnectionIsReplacedBeforeARequestNeedsIt(String client, Relay.Loss loss)
      throws IOException {
    try (var relay = new Relay(single);
        var app =
            new Instance(
                on(single),
                "spring.data.redis.port=" + relay.port(),
                using(client),
                Instance.TIME_TO_CONNECT,
                rule("login", 2, "failure-policy=closed"))) {
      int connections = relay.connectionsSoFar();
      relay.forget(loss);
      Poll.until(
          "the limiter has connected again, for decisions and for overrides",
          Duration.ofSeconds(10),
          () -> relay.connectionsSoFar() >= connections + 2);

      assertThat(app.ask(3, "login", client + loss)).containsExactly(ALLOWED, ALLOWED, REFUSED);
      app.assertRedisDecidedEverything();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aRefundWhoseReplyIsLostIsNotRepeatedInACluster(String client) throws IOException {
    RedisProcess redis = oneShard.primaries().get(0);
    try (var relay = new Relay(redis)) {
      redis.command("CONFIG", "SET", "cluster-announce-port", String.valueOf(relay.port()));
      try (var app =
          new Instance(
              using(client),
              "spring.data.redis.cluster.nodes=" + redis.host() + ":" + relay.port(),
              "ratelimit.redis.timeout=5s",
              rule("api", 10))) {
        RateLimitStore store = app.storeOf("api");
        Charge charge = app.chargeOf("api", client, 3);
        store.acquire(List.of(charge)).join();
        long receipt = store.acquire(List.of(charge)).join().get(0).receipt();

        relay.loseNextScriptReply();
        store.refund(charge, receipt).handle((done, lost) -> done).join();
        app.awaitStore();

        assertThat(app.limiter().peek("api", client).remaining()).isEqualTo(7);
      }
    }
  }
}
