package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.BLOCKED;
import static dev.ratelimit.Decision.Status.FAILED_CLOSED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Reservation;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is charged, given back and refused when Redis stops for a moment, or for longer. */
@Timeout(120)
class StallTest {

  private static final List<String> POLICIES = List.of("open", "local", "closed");

  @AutoClose private final RedisProcess redis = RedisProcess.start();
  private final SettableClock clock = new SettableClock();

  private Instance start(String client) {
    return new Instance(
        clock,
        on(redis),
        using(client),
        "spring.data.redis.timeout=30s",
        rule("open", 5, "failure-policy=open"),
        rule("local", 5, "failure-policy=local"),
        rule("closed", 5, "failure-policy=closed"),
        rule("streams", 2, "algorithm=concurrency"),
        rule("blocking", 1, "window=1s", "block-for=1h"));
  }

  private static long remaining(Instance app, String key) {
    return app.limiter().peek("closed", key).remaining();
  }

  private static List<Reservation> reserve(int times, Instance app, String key) {
    return Stream.generate(() -> app.limiter().reserve("closed", key)).limit(times).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void callsThatRedisReadsJustTooLateAreNotLeftCharged(String client) {
    try (var app = start(client)) {
      app.ask("closed", "other");
      redis.command("CLIENT", "PAUSE", "30000", "WRITE");
      var logins =
          Stream.generate(() -> app.limiter().tryAcquireAsync("closed", "ann")).limit(5).toList();
      assertThat(logins).allMatch(login -> login.join().status() == FAILED_CLOSED);
      redis.command("CLIENT", "UNPAUSE");

      app.awaitStore();
      Poll.until("nothing is charged", Duration.ofSeconds(10), () -> remaining(app, "ann") == 5);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void refundsThatMeetAFrozenRedisArriveOnce(String client) {
    try (var app = start(client)) {
      List<Reservation> held = reserve(5, app, "ann");
      redis.freeze();
      held.get(0).cancel();
      held.get(1).cancel();
      assertThat(app.ask("closed", "other")).isEqualTo(FAILED_CLOSED);
      held.get(2).cancel();
      redis.thaw();

      assertThreeAreBack(app);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void refundsThatRedisTurnsAwayArriveOnce(String client) {
    try (var app = start(client)) {
      List<Reservation> held = reserve(5, app, "ann");
      redis.command("CONFIG", "SET", "maxmemory", "1");
      held.subList(0, 3).forEach(Reservation::cancel);
      Poll.until("the store is down", () -> !app.storeIsUp());
      redis.command("CONFIG", "SET", "maxmemory", "0");

      assertThreeAreBack(app);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void actualCostsAndReleasesThatMeetAFrozenRedisArriveOnce(String client) {
    try (var app = start(client)) {
      List<Reservation> calls = reserve(2, app, "ann");
      Reservation stream = app.limiter().reserve("streams", "ann");
      redis.freeze();
      calls.get(0).settle(2);
      assertThat(app.ask("closed", "other")).isEqualTo(FAILED_CLOSED);
      calls.get(1).settle(2);
      stream.close();
      redis.thaw();

      app.awaitStore();
      Poll.until("the costs arrive", () -> remaining(app, "ann") <= 1);
      assertThat(app.ask(2, "closed", "ann")).containsExactly(ALLOWED, REFUSED);
      assertThat(app.limiter().peek("streams", "ann").remaining()).isEqualTo(2);
    }
  }

  private static void assertThreeAreBack(Instance app) {
    app.awaitStore();
    Poll.until("the refunds arrive", Duration.ofSeconds(10), () -> remaining(app, "ann") >= 3);
    assertThat(app.ask(4, "closed", "ann")).containsExactly(ALLOWED, ALLOWED, ALLOWED, REFUSED);
  }

  @Test
  void aRefusalLastsItsWholeTimeThroughAnOutageUnderEveryPolicy() {
    try (var app = start("lettuce")) {
      POLICIES.forEach(rule -> assertThat(app.ask(6, rule, "ann")).endsWith(REFUSED));
      Duration wait = app.limiter().tryAcquire("open", "ann").retryAfter();
      assertThat(app.ask(2, "blocking", "ann")).containsExactly(ALLOWED, BLOCKED);
      app.ask(3, "open", "other"); // by then the block is written and read back
      redis.freeze();

      clock.advance(Duration.ofMinutes(30));
      for (String rule : POLICIES) {
        assertThat(app.ask(10, rule, "ann")).containsOnly(REFUSED);
        assertThat(app.limiter().peek(rule, "ann").retryAfter()).isEqualTo(wait.minusMinutes(30));
      }
      assertThat(app.ask("blocking", "ann")).isEqualTo(BLOCKED);
      assertThat(app.storeIsUp()).isFalse();

      clock.advance(wait.minusMinutes(30));
      assertThat(app.ask("local", "ann")).isEqualTo(ALLOWED);
      redis.thaw();
    }
  }
}
