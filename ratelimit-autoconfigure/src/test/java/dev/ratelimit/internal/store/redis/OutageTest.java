package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.FAILED_CLOSED;
import static dev.ratelimit.Decision.Status.FAILED_OPEN;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.RespConnection;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.Transports;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** One Redis that fails in every way, under default settings. */
@Timeout(120)
class OutageTest {

  /** Far above the 250 ms timeout, for a busy machine, yet below the clients' own. */
  static final Duration SHORT_WAIT = Duration.ofMillis(1900);

  /** Allows for a busy machine. scripts/fault-tests sets the two seconds that are promised. */
  static final Duration RECOVERY = Duration.ofSeconds(Long.getLong("recovery.seconds", 6));

  private static final String RULES =
      String.join(
          "\n",
          rule("open", 2),
          rule("closed", 2, "failure-policy=closed"),
          rule("local", 2, "failure-policy=local"),
          rule("wide", 100_000));

  @AutoClose private final RedisProcess redis = RedisProcess.start();

  /** The event loops on which Lettuce has opened a connection. */
  private final Set<EventLoop> loops = ConcurrentHashMap.newKeySet();

  private Instance start(String client, String... more) {
    var notingLoops =
        new NettyCustomizer() {
          @Override
          public void afterChannelInitialized(Channel channel) {
            loops.add(channel.eventLoop());
          }
        };
    return Instance.with(
        beans ->
            beans.registerBean(
                ClientResources.class,
                () -> ClientResources.builder().nettyCustomizer(notingLoops).build(),
                bean -> bean.setDestroyMethodName("shutdown")),
        on(redis),
        using(client),
        RULES,
        String.join("\n", more));
  }

  private static void assertPoliciesApply(Instance app) {
    assertThat(app.ask(3, "open", "a")).containsExactly(FAILED_OPEN, FAILED_OPEN, FAILED_OPEN);
    assertThat(app.ask(3, "closed", "a"))
        .containsExactly(FAILED_CLOSED, FAILED_CLOSED, FAILED_CLOSED);
    assertThat(app.ask(3, "local", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
    assertThat(
            List.of(app.decisions("failed-open"), app.decisions("failed-closed"), app.fallbacks()))
        .containsOnly(3L);
    assertThat(app.storeIsUp()).isFalse();
  }

  private static void assertCountingResumes(Instance app) {
    assertThat(app.awaitStore()).isLessThan(RECOVERY);
    assertThat(app.ask(3, "open", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void absentAtStart(String client) {
    redis.kill();
    try (var app = start(client)) {
      assertPoliciesApply(app);
      redis.restart();
      assertCountingResumes(app);
    }
  }

  @Test
  void frozenAtStart() {
    redis.freeze();
    try (var app = start("lettuce")) {
      assertThat(Load.time(() -> assertPoliciesApply(app))).isLessThan(SHORT_WAIT);
      redis.thaw();
      assertCountingResumes(app);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void killedAndRestarted(String client) {
    try (var app = start(client)) {
      redis.kill();
      assertPoliciesApply(app);
      redis.restart();
      assertCountingResumes(app);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void frozenUnderLoad(String client) throws InterruptedException {
    try (var app = start(client)) {
      app.ask("wide", "a");
      redis.freeze();
      List<Duration> waits = Load.run(64, 64, call -> Load.time(() -> app.ask("wide", "a")));

      assertThat(waits).allMatch(wait -> wait.compareTo(SHORT_WAIT) < 0, "short");
      assertThat(app.decisions("failed-open")).isEqualTo(64);
      assertThat(app.limiter().tryAcquireAsync("wide", "a"))
          .isCompletedWithValueMatching(Decision::storeFailed);

      // A call expires, on Redis's own clock, after twice the timeout.
      Thread.sleep(600);
      redis.thaw();
      assertCountingResumes(app);
      assertThat(app.limiter().peek("wide", "a").remaining()).isEqualTo(99_999);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aFlushOrAnIdleRestartGoesUnnoticed(String client) throws InterruptedException {
    try (var app = start(client, Instance.TIME_TO_CONNECT)) {
      assertThat(app.ask("open", "a")).isEqualTo(ALLOWED);
      redis.command("SCRIPT", "FLUSH");
      assertThat(app.ask(2, "open", "a")).containsExactly(ALLOWED, REFUSED);

      redis.restart();
      Thread.sleep(300); // idle, so that the client can see its socket close
      assertThat(app.ask(3, "open", "b")).containsExactly(ALLOWED, ALLOWED, REFUSED);
      app.assertRedisDecidedEverything();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void outOfMemory(String client) {
    assertFaultIsNamedOnce(client, "OOM", "CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void readOnly(String client) {
    try (var primary = RedisProcess.start()) {
      assertFaultIsNamedOnce(
          client,
          "READONLY",
          "REPLICAOF " + primary.host() + " " + primary.port(),
          "REPLICAOF NO ONE");
    }
  }

  private void assertFaultIsNamedOnce(String client, String cause, String fault, String repair) {
    try (var app = start(client);
        var logs = new Logs()) {
      redis.command(fault.split(" "));
      assertPoliciesApply(app);
      long scripts = Server.info(redis, "cmdstat_evalsha:calls=");
      Poll.until(
          "three probes have failed",
          () -> Server.info(redis, "cmdstat_evalsha:calls=") >= scripts + 3);

      assertThat(app.storeIsUp()).isFalse();
      assertThat(logs.lines()).singleElement().asString().contains(cause);
      redis.command(repair.split(" "));
      assertCountingResumes(app);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void wrongPassword(String client) {
    try (RespConnection admin = redis.connect();
        var logs = new Logs()) {
      admin.call("CONFIG", "SET", "requirepass", "right");
      try (var app = start(client, "spring.data.redis.password=mistaken")) {
        assertPoliciesApply(app);
        logs.awaitOutageNaming("WRONGPASS");
        assertThat(logs.lines()).noneMatch(line -> line.contains("mistaken"));

        admin.call("CONFIG", "SET", "requirepass", "mistaken");
        assertCountingResumes(app);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void manyFailuresLeaveNothingBehind(String client) {
    Set<Thread> before = ownThreads();
    try (var app = start(client);
        var logs = new Logs()) {
      for (int failure = 0; failure < 8; failure++) {
        redis.command("CONFIG", "SET", "maxmemory", "1");
        assertThat(app.ask("wide", "a")).isEqualTo(FAILED_OPEN);
        redis.command("CONFIG", "SET", "maxmemory", "0");
        app.awaitStore();
      }
      Poll.until(
          "only this test is connected, and the limiter for decisions and for overrides",
          () -> Server.info(redis, "connected_clients:") == 3);
      assertThat(ownThreads().stream().filter(thread -> !before.contains(thread)))
          .hasSizeLessThan(12);
      assertThat(logs.lines()).hasSize(2);
    }
    Poll.until("every thread has ended", () -> before.containsAll(ownThreads()));
    Poll.until("the limiter has disconnected", () -> Server.info(redis, "connected_clients:") == 1);
  }

  @Test
  void aRefundIsNotOvertakenWhileAClosedConnectionIsReplaced() {
    try (var app = start("lettuce", "ratelimit.redis.timeout=30s", rule("one", 1))) {
      Charge charge = app.chargeOf("one", "a", 1);
      RateLimitStore store = app.storeOf("one");
      Decision last = store.acquire(List.of(charge)).join().get(0);
      for (int round = 0; round < 10; round++) {
        redis.command("CLIENT", "KILL", "TYPE", "normal");
        letLettuceNotice();
        var unused = store.refund(charge, last.receipt());
        last = store.acquire(List.of(charge)).join().get(0);
        assertThat(last.status()).isEqualTo(ALLOWED);
      }
    }
  }

  /** Gives each of its threads a few turns, in which it reads that a connection has closed. */
  private void letLettuceNotice() {
    for (int turn = 0; turn < 5; turn++) {
      loops.forEach(
          loop -> loop.schedule(() -> {}, 1, TimeUnit.MILLISECONDS).syncUninterruptibly());
    }
  }

  private static Set<Thread> ownThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("(ratelimit|lettuce)-.*"))
        .collect(Collectors.toSet());
  }

  @Test
  void theApplicationsOwnConnectionIsLeftAlone() {
    try (var app = start("lettuce", "spring.data.redis.timeout=30s")) {
      var factory = app.bean(LettuceConnectionFactory.class);
      var template = app.bean(StringRedisTemplate.class);
      template.opsForValue().set("own", "value");
      Object connection = template.execute(RedisConnection::getNativeConnection, true);

      redis.freeze();
      var patientRead = CompletableFuture.supplyAsync(() -> template.opsForValue().get("own"));
      assertPoliciesApply(app);
      redis.thaw();
      app.awaitStore();
      app.limiter().resetAll();

      assertThat(patientRead.join()).isEqualTo("value");
      assertThat(template.opsForValue().get("own")).isEqualTo("value");
      assertThat(template.<Object>execute(RedisConnection::getNativeConnection, true))
          .isSameAs(connection);
      assertThat(factory.getTimeout()).isEqualTo(30_000);
      ClientOptions options = factory.getRequiredNativeClient().getOptions();
      assertThat(options.isAutoReconnect()).isTrue();
    }
  }

  @Test
  void aStarvedClientThreadIsNoOutage() {
    try (var app = start("lettuce")) {
      assertThat(loops).isNotEmpty();
      loops.forEach(
          loop ->
              loop.execute(
                  () ->
                      new CompletableFuture<>()
                          .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                          .join()));

      assertThat(app.ask(3, "open", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
      app.assertRedisDecidedEverything();
    }
  }

  @Test
  void theApplicationMayAskFromAnyOfItsOwnEventLoops() {
    try (var app = start("lettuce")) {
      var provider = app.bean(ClientResources.class).eventLoopGroupProvider();
      for (var loop : provider.allocate(Transports.eventLoopGroupClass())) {
        assertThat(CompletableFuture.supplyAsync(() -> app.ask("wide", "a"), loop).join())
            .isEqualTo(ALLOWED);
      }
      app.assertRedisDecidedEverything();
    }
  }

  @Test
  void anExhaustedJedisPoolIsNoOutage() {
    try (var app = start("jedis", "spring.data.redis.jedis.pool.max-active=1");
        RedisConnection held = app.bean(RedisConnectionFactory.class).getConnection()) {
      held.multi();
      assertThat(app.ask(3, "open", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
      held.discard();
    }
  }

  @Test
  void aFullQueueOverflowsIntoMemory() {
    try (var app = start("lettuce", "ratelimit.redis.timeout=1m")) {
      redis.freeze();
      List<CompletableFuture<Decision>> waiting = new ArrayList<>();
      // All the calls first, so that nothing leaves the queue once it is full.
      for (int call = 0; call < Batching.MAX_CALLS; call++) {
        waiting.add(app.limiter().tryAcquireAsync("wide", "a"));
        letLettuceNotice();
      }
      while (app.fallbacks() == 0 && waiting.size() < 50_000) {
        waiting.add(app.limiter().tryAcquireAsync("wide", "a"));
      }

      assertThat(waiting)
          .hasSizeBetween(16_384, 16_384 + Batching.MAX_CALLS * Call.MAX_CHARGES + 1);
      assertThat(app.ask(3, "open", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
      assertThat(app.ask("closed", "a")).isEqualTo(FAILED_CLOSED);
      assertThat(app.limiter().peek("open", "a").status()).isEqualTo(REFUSED);
      assertThat(app.limiter().peek("closed", "a").status()).isEqualTo(FAILED_CLOSED);
      assertThat(app.storeIsUp()).isTrue();

      redis.thaw();
      assertThat(waiting).allMatch(decision -> decision.join().status() == ALLOWED);
      assertThat(app.limiter().peek("wide", "a").remaining())
          .isEqualTo(100_000 - (waiting.size() - 1));
    }
  }
}
