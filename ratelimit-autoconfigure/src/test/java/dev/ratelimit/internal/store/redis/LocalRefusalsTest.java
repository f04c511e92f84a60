package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class LocalRefusalsTest {

  private static final List<String> ALGORITHMS =
      List.of(
          "sliding-window",
          "sliding-window-log",
          "sliding-window-counter",
          "fixed-window",
          "token-bucket",
          "leaky-bucket");
  private static final SettableClock clock =
      new SettableClock(Instant.parse("2030-01-01T00:00:00Z"));

  @AutoClose private static final RedisProcess redis = RedisProcess.start();
  @AutoClose private static final Instance app = start();

  /** Always asks Redis, so it tells what is true. */
  @AutoClose private static final Instance other = start("ratelimit.redis.local-refusals=false");

  private static Instance start(String... more) {
    String everyAlgorithm =
        ALGORITHMS.stream()
            .map(name -> rule("by-" + name, 5, "window=3s", "algorithm=" + name))
            .collect(Collectors.joining("\n"));
    return new Instance(
        clock,
        on(redis),
        "ratelimit.redis.timeout=30s",
        rule("api", 3),
        rule("wide", 1000),
        everyAlgorithm,
        String.join("\n", more));
  }

  @Test
  void aFloodStaysOnThisInstance() {
    app.ask(4, "api", "flood");
    long calls = app.calls();
    long denied = app.decisions("denied");

    for (int millis = 0; millis < 5000; millis++) {
      assertThat(app.ask("api", "flood")).isEqualTo(REFUSED);
      assertThat(app.admits("wide", "flood", "api", "flood")).isFalse();
      clock.advance(Duration.ofMillis(1));
    }

    assertThat(app.calls() - calls).isBetween(4L, 5L);
    assertThat(app.decisions("denied") - denied).isEqualTo(10_000);
    assertThat(other.limiter().peek("wide", "flood").remaining()).isEqualTo(1000);
  }

  @Test
  void switchedOffEveryRequestAsksRedis() {
    long calls = other.calls();
    other.ask(20, "api", "off");
    assertThat(other.calls() - calls).isEqualTo(20);
  }

  @Test
  void everyFigureIsWhatRedisWouldHaveSaid() {
    var random = new Random(5);
    for (String algorithm : ALGORITHMS) {
      String rule = "by-" + algorithm;
      long calls = app.calls();
      for (int step = 0; step < 200; step++) {
        long cost = 1L + random.nextInt(2);
        assertThat(app.limiter().tryAcquire(rule, "repeated", cost))
            .as("%s, step %d", algorithm, step)
            .isEqualTo(other.limiter().tryAcquire(rule, "asked", cost));
        clock.advance(Duration.ofMillis(random.nextInt(60)));
      }
      assertThat(app.calls() - calls).as(algorithm).isLessThan(120);
    }
  }

  @Test
  void aResetElsewhereIsSeenWithinASecond() {
    assertThat(app.ask(4, "api", "A")).endsWith(REFUSED);
    assertThat(app.ask(4, "api", "B")).endsWith(REFUSED);

    other.limiter().reset("api", "A");
    assertThat(other.ask("api", "A")).isEqualTo(ALLOWED);
    clock.advance(Duration.ofSeconds(1));

    assertThat(app.ask("api", "A")).isEqualTo(ALLOWED);
    assertThat(List.of(app.ask("api", "B"), other.ask("api", "B"))).containsOnly(REFUSED);
  }

  @Test
  void aResetHereIsSeenAtOnce() {
    assertThat(app.ask(4, "api", "here")).endsWith(REFUSED);
    app.limiter().reset("api", "here");
    assertThat(app.ask("api", "here")).isEqualTo(ALLOWED);
  }

  @Test
  void aSmallerCostIsAsked() {
    app.ask(2, "api", "cheap");
    assertThat(app.limiter().tryAcquire("api", "cheap", 2).status()).isEqualTo(REFUSED);
    assertThat(app.ask("api", "cheap")).isEqualTo(ALLOWED);
    assertThat(app.limiter().tryAcquire("api", "cheap", 2).remaining()).isZero();
  }

  @Test
  void aHigherTierIsAsked() {
    assertThat(app.ask(4, "api", "upgraded")).endsWith(REFUSED);
    Charge free = app.chargeOf("api", "upgraded", 1);
    var pro =
        new Charge(free.keyspace(), free.key(), Quota.of(5, free.quota().windowMillis()), 1, true);

    assertThat(app.storeOf("api").acquire(List.of(pro)).join().get(0).status()).isEqualTo(ALLOWED);
  }

  @Test
  void aRefundCountsEvenWhileARefusalIsOnItsWay() {
    RateLimitStore store = app.storeOf("api");
    Charge charge = app.chargeOf("api", "refunded", 3);
    long receipt = store.acquire(List.of(charge)).join().get(0).receipt();

    redis.freeze();
    // Asks again the moment that the refusal arrives, which is before the refund's reply.
    var next =
        store.acquire(List.of(charge)).thenCompose(refusal -> store.acquire(List.of(charge)));
    var refund = store.refund(charge, receipt);
    redis.thaw();

    refund.join();
    assertThat(next.join().get(0).status()).isEqualTo(ALLOWED);
  }
}
