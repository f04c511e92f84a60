package dev.ratelimit.internal.store.lease;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.onSharedRedis;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.store.redis.Instance;
import dev.ratelimit.internal.store.redis.Load;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Four instances that lease from one real Redis, on a controlled clock. */
@Timeout(180)
class LeaseTest {

  private static final int LEASE = 50;
  private static final int PER_SECOND = 1000;
  private static final int LARGE = 100_000;
  private static final Duration LIFE = Duration.ofSeconds(1);
  private static final List<String> ALGORITHMS =
      List.of("sliding-window", "token-bucket", "fixed-window");

  private static final SettableClock clock =
      new SettableClock(Instant.parse("2030-01-01T00:00:00Z"));
  private static final String redis = onSharedRedis();
  private static final List<Instance> apps =
      Stream.generate(() -> start("lettuce")).limit(4).toList();
  private static final Instance app = apps.get(0);

  private static Instance start(String client) {
    String lease = "lease=" + LEASE;
    String everyAlgorithm =
        ALGORITHMS.stream()
            .map(name -> rule("by-" + name, PER_SECOND, lease, "window=1s", "algorithm=" + name))
            .collect(Collectors.joining("\n"));
    return new Instance(
        clock,
        redis,
        using(client),
        "ratelimit.redis.timeout=30s",
        everyAlgorithm,
        rule("plain", 1),
        rule("large", LARGE, lease),
        rule("small", 1000, lease));
  }

  @AfterAll
  static void stop() {
    apps.forEach(Instance::close);
  }

  /** What Redis has granted for a key of the large rule, blocks on their way included. */
  private static long granted(Instance instance, String key) {
    return LARGE - instance.limiter().peek("large", key).remaining();
  }

  /** Spends at a steady pace for a second, and returns the most permits that were held. */
  private static long mostHeldAt(int perTenth, String key) {
    long spent = granted(app, key);
    long most = 0;
    for (int tenth = 0; tenth < 10; tenth++) {
      assertThat(app.ask(perTenth, "large", key)).containsOnly(ALLOWED);
      spent += perTenth;
      most = Math.max(most, granted(app, key) - spent);
      clock.advance(Duration.ofMillis(100));
    }
    clock.advance(LIFE);
    long total = spent;
    Poll.until("stale permits are back", () -> granted(app, key) == total);
    return most;
  }

  @Test
  void mostDecisionsNeedNoCall() {
    long calls = app.calls();
    assertThat(app.ask(5000, "large", "busy")).containsOnly(ALLOWED);
    assertThat(app.calls() - calls).isLessThan(500);
  }

  @Test
  void blocksFollowDemandAndGoBackWhenStale() {
    assertThat(mostHeldAt(200, "varying")).isBetween(LEASE / 2L, LEASE * 3L / 2);
    assertThat(mostHeldAt(1, "varying")).isBetween(1L, 8L);
  }

  @Test
  void aLoneRequestLeasesNothing() {
    app.ask("large", "lone");
    assertThat(granted(app, "lone")).isEqualTo(1);
  }

  @Test
  void blocksShrinkAsTheQuotaRunsOut() {
    assertThat(app.ask(990, "small", "last")).containsOnly(ALLOWED);
    assertThat(app.limiter().peek("small", "last").remaining()).isBetween(6L, 10L);
  }

  @Test
  void aPermitIsNotSpentAfterItsBlocksLife() {
    app.ask(100, "large", "late");
    assertThat(granted(app, "late")).isGreaterThan(100);
    RateLimitStore store = app.storeOf("large");
    Charge charge = app.chargeOf("large", "late", 1);

    clock.advance(LIFE.minusMillis(1));
    assertThat(store.acquireAtOnce(charge)).isNotNull();
    // That may have fetched another block, which is just as stale one life later.
    clock.advance(LIFE);
    assertThat(store.acquireAtOnce(charge)).isNull();
  }

  @Test
  void aRefusalComesEarlyOnlyByWhatOthersHoldAndOnlyForABlocksLife() {
    apps.get(1).ask(200, "small", "early");
    apps.get(1).limiter().peek("small", "early");
    int admitted = Collections.frequency(app.ask(900, "small", "early"), ALLOWED);
    assertThat(800 - admitted).isBetween(1, LEASE * 3 / 2);

    clock.advance(LIFE);
    Poll.until(
        "the held permits are back",
        () -> app.limiter().peek("small", "early").remaining() == 800 - admitted);
    clock.advance(Duration.ofSeconds(1)); // the longest that a refusal is repeated locally
    assertThat(app.ask(800 - admitted, "small", "early")).containsOnly(ALLOWED);
    assertThat(app.ask("small", "early")).isEqualTo(REFUSED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void unusedPermitsGoBackAtShutdown(String client) {
    try (var leaving = start(client)) {
      leaving.ask(120, "large", client);
      assertThat(granted(leaving, client)).isGreaterThan(120);
    }
    assertThat(granted(app, client)).isEqualTo(120);
  }

  @Test
  void aResetDropsTheLeaseOfEveryTier() {
    RateLimitStore store = app.storeOf("large");
    Charge base = app.chargeOf("large", "tiered", 1);
    var pro =
        new Charge(
            base.keyspace(), base.key(), Quota.of(2 * LARGE, base.quota().windowMillis()), 1, true);
    for (int request = 0; request < 100; request++) {
      store.acquire(List.of(pro)).join();
    }
    assertThat(granted(app, "tiered")).isGreaterThan(100);

    app.limiter().reset("large", "tiered");
    assertThat(store.acquireAtOnce(pro)).isNull();
  }

  @Test
  void aRefusalByAnotherRuleGivesTheLeasedPermitBack() {
    app.ask(1000, "small", "spent");
    app.ask(100, "large", "refunded");
    for (int request = 0; request < 100; request++) {
      assertThat(app.admits("large", "refunded", "small", "spent")).isFalse();
    }
    clock.advance(LIFE);
    Poll.until("only the admitted requests are charged", () -> granted(app, "refunded") == 100);
  }

  @Test
  void racingInstancesNeverSpendMoreThanRedisGranted() {
    var statuses = Load.run(32, 4000, call -> apps.get(call % 4).ask("small", "raced"));
    assertThat(Collections.frequency(statuses, ALLOWED)).isBetween(970, 1000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"sliding-window", "token-bucket", "fixed-window"})
  void unevenLoadAtTwiceTheLimitAdmitsNearlyAllOfIt(String algorithm) {
    int seconds = 4;
    int[] shares = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3};
    var random = new Random(7);
    clock.set(Instant.ofEpochSecond(clock.millis() / 1000 + 1));
    Charge charge = app.chargeOf("by-" + algorithm, "uneven", 1);
    // Leases of its own, so that the sweeps follow the controlled clock too.
    List<Leases> leases =
        apps.stream().map(each -> new Leases(each.storeOf("plain"), clock)).toList();
    int admitted = 0;
    for (int millis = 0; millis < 1000 * seconds; millis++) {
      for (int request = 0; request < 2 * PER_SECOND / 1000; request++) {
        // The busiest instance changes, and leaves its blocks behind.
        Leases instance = leases.get((shares[random.nextInt(shares.length)] + millis / 700) % 4);
        admitted +=
            instance.inBlocksOf(LEASE).acquire(List.of(charge)).join().get(0).allowed() ? 1 : 0;
      }
      clock.advance(Duration.ofMillis(1));
      if (millis % 20 == 0) {
        leases.forEach(Leases::sweep);
        apps.forEach(each -> each.limiter().peek("plain", "behind the fetches and refunds"));
      }
    }
    leases.forEach(Leases::close);
    int most = PER_SECOND * seconds + (algorithm.equals("token-bucket") ? PER_SECOND : 0);
    assertThat(admitted).isBetween(most * 97 / 100, most);
  }
}
