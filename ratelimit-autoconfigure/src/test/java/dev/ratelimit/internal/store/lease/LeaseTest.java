package dev.ratelimit.internal.store.lease;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.onSharedRedis;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Reservation;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.store.redis.Instance;
import dev.ratelimit.internal.store.redis.Load;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private static final int LARGE = 100_000;
  private static final Duration LIFE = Duration.ofSeconds(1);

  private static final SettableClock clock =
      new SettableClock(Instant.parse("2030-01-01T00:00:00Z"));
  private static final String redis = onSharedRedis();
  private static final List<Instance> apps =
      Stream.generate(() -> start("lettuce")).limit(4).toList();
  private static final Instance app = apps.get(0);

  private static Instance start(String client) {
    String lease = "lease=" + LEASE;
    return new Instance(
        clock,
        redis,
        using(client),
        "ratelimit.redis.timeout=30s",
        rule("auto", LARGE, "lease=Auto"),
        rule("failures", 1000, "lease=auto", "count=failures"),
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
    assertThat(mostHeldAt(1, "varying")).isBetween(1L, 15L);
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
    app.limiter().override("large", "tiered", 2 * LARGE, null);
    app.ask(100, "large", "tiered");
    assertThat(app.limiter().peek("large", "tiered").remaining()).isLessThan(2 * LARGE - 100);
    app.limiter().removeOverride("large", "tiered");
    Charge base = app.chargeOf("large", "tiered", 1);
    Quota higher = Quota.of(2 * LARGE, base.quota().windowMillis());
    var raised = new Charge(base.keyspace(), base.key(), higher, 1, true);
    assertThat(app.storeOf("large").acquireAtOnce(raised)).isNotNull();

    app.limiter().reset("large", "tiered");
    assertThat(app.storeOf("large").acquireAtOnce(raised)).isNull();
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

  /** Makes a key busy, and waits until this instance holds permits for it. */
  private static void lease(Instance instance, String rule, String key) {
    instance.ask(40, rule, key);
    Decision peek = instance.limiter().peek(rule, key);
    assertThat(peek.limit() - peek.remaining()).isGreaterThan(40);
  }

  @Test
  void aKeyThatDoesNotRepeatSharesOneCallWithTheOtherRules() {
    // One of its own, which has no blocks to give back meanwhile.
    try (var fresh = start("lettuce")) {
      long calls = fresh.calls();
      for (int client = 0; client < 20; client++) {
        String key = "passing" + client;
        assertThat(fresh.admits("auto", key, "large", key, "plain", key)).isTrue();
        // All or nothing, so the refusal leaves nothing to refund.
        assertThat(fresh.admits("auto", key, "large", key, "plain", key)).isFalse();
      }
      assertThat(granted(fresh, "passing0")).isEqualTo(1);
      assertThat(fresh.calls() - calls).isBetween(40L, 42L);
    }
  }

  @Test
  void aKeyBecomesBusyBesideOtherRulesToo() {
    long calls = app.calls();
    for (int request = 0; request < 2000; request++) {
      assertThat(app.admits("auto", "pair", "large", "pair")).isTrue();
    }
    assertThat(app.calls() - calls).isLessThan(500);
  }

  @Test
  void aBanAPauseAndALowerLimitComeBeforeLeasedPermits() {
    lease(app, "auto", "banned");
    app.limiter().override("auto", "banned", 0, null);
    assertThat(app.limiter().tryAcquire("auto", "banned").allowed()).isFalse();

    lease(app, "auto", "lowered");
    app.limiter().override("auto", "lowered", 40, null);
    assertThat(app.ask("auto", "lowered")).isEqualTo(REFUSED);

    lease(app, "auto", "paused");
    app.limiter().pause("auto", Duration.ofMinutes(1));
    boolean admitted = app.limiter().tryAcquire("auto", "paused").allowed();
    app.limiter().pause("auto", Duration.ZERO);
    assertThat(admitted).isFalse();
  }

  @Test
  void actualCostsAreWhatStaysCharged() {
    for (int request = 0; request < 200; request++) {
      try (Reservation reservation = app.limiter().reserve("auto", "settled", 10)) {
        reservation.settle(request % 2 == 0 ? 3 : 15);
      }
    }
    app.limiter().peek("auto", "settled");
    clock.advance(LIFE);
    Poll.until(
        "the unspent permits are back",
        () -> app.limiter().peek("auto", "settled").remaining() == LARGE - 1800);
  }

  @Test
  void aKeyInDebtSpendsNoLeasedPermit() {
    lease(app, "auto", "debtor");
    try (Reservation reservation = app.limiter().reserve("auto", "debtor")) {
      reservation.settle(2 * LARGE);
    }
    app.limiter().peek("auto", "debtor");
    assertThat(app.ask("auto", "debtor")).isEqualTo(REFUSED);
  }

  @Test
  void onlyKeptRequestsStayInEitherCountOfARuleForFailures() {
    for (int request = 0; request < 200; request++) {
      try (Reservation reservation = app.limiter().reserve("failures", "mixed")) {
        if (request % 4 != 0) {
          reservation.cancel();
        }
      }
    }
    Rule rule = app.bean(LiveRules.class).current().rules().find("failures");
    Charge own = app.chargeOf("failures", "mixed", 1);
    var kept = new Charge(rule.finalCharges(), own.key(), own.quota(), 1, false);
    assertThat(rule.store().acquire(List.of(kept)).join().get(0).remaining()).isEqualTo(950);
    clock.advance(LIFE);
    Poll.until(
        "the unspent permits are back",
        () -> app.limiter().peek("failures", "mixed").remaining() == 950);
  }

  @Test
  void inAnOutageHeldPermitsLastOneLifeAndThenThePolicyDecides() {
    try (var server = RedisProcess.start();
        var alone =
            new Instance(
                clock,
                Instance.on(server),
                "ratelimit.redis.timeout=30s",
                rule("auto", LARGE, "lease=auto", "failure-policy=closed"))) {
      lease(alone, "auto", "a");
      long held = LARGE - 40 - alone.limiter().peek("auto", "a").remaining();
      server.kill();
      assertThat(held).isGreaterThan(1);
      assertThat(alone.ask("auto", "a")).isEqualTo(ALLOWED);
      clock.advance(LIFE);
      assertThat(alone.ask("auto", "a")).isEqualTo(Decision.Status.FAILED_CLOSED);
    }
  }

  @Test
  void theApplicationsLeasePassesOverRulesThatItWouldWeaken() {
    Map<String, String> stores = new LinkedHashMap<>();
    String passedOver = "redis, no lease because of its ";
    stores.put("mode=enforce", "redis, lease auto");
    stores.put("algorithm=fixed-window", "redis, lease auto");
    stores.put("lease=7", "redis, lease 7");
    stores.put("lease=NONE", "redis");
    stores.put("lease=none block-for=1m", "redis");
    stores.put("lease=auto algorithm=token-bucket", "redis, lease auto");
    stores.put("store=memory", "memory");
    stores.put("count=failed-logins", passedOver + "count");
    stores.put("count=failures", passedOver + "count");
    stores.put("block-for=1m", passedOver + "block-for");
    stores.put("actual-cost=2", passedOver + "actual-cost");
    stores.put("window=month", passedOver + "calendar window");
    for (String name :
        List.of("leaky-bucket", "concurrency", "token-bucket", "sliding-window-log")) {
      stores.put("algorithm=" + name, passedOver + "algorithm");
    }
    List<String> settings = List.copyOf(stores.keySet());
    String rules =
        settings.stream()
            .map(each -> rule("r" + settings.indexOf(each), 100, each.split(" ", -1)))
            .collect(Collectors.joining("\n"));
    try (var leasing = new Instance(redis, "ratelimit.lease=auto", rules)) {
      for (String each : settings) {
        Rule rule =
            leasing.bean(LiveRules.class).current().rules().find("r" + settings.indexOf(each));
        assertThat(rule.placement().name()).as(each).isEqualTo(stores.get(each));
        assertThat(rule.store() instanceof LeasingStore)
            .isEqualTo(stores.get(each).contains(", lease "));
      }
    }
  }
}
