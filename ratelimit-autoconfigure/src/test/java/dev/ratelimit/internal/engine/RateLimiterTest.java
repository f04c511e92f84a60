package dev.ratelimit.internal.engine;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Status;
import dev.ratelimit.Limit;
import dev.ratelimit.LimitResolver;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testsupport.Poll;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class RateLimiterTest {

  private static final List<String> UNPACED =
      List.of(
          "sliding-window",
          "sliding-window-log",
          "sliding-window-counter",
          "fixed-window",
          "token-bucket");
  private static final List<String> ALL =
      Stream.concat(UNPACED.stream(), Stream.of("leaky-bucket")).toList();

  private static final String RULES =
      """
      plain limit=3 window=1m key=user-id
      twin limit=3 window=1m key=user-id
      dear limit=5 window=1m cost=2
      none limit=0 window=1m
      everyone limit=2 window=1m key=global
      address limit=1 window=1m
      quick limit=1 window=50ms
      paced limit=10 window=1s algorithm=leaky-bucket
      slow limit=2 window=2m algorithm=leaky-bucket max-wait=10m
      trial limit=1 window=1m mode=shadow block-for=1h
      trial-pace limit=2 window=2m algorithm=leaky-bucket max-wait=10m mode=shadow
      brief-block limit=1 window=1h block-for=10s
      failures limit=2 window=1m count=failures block-for=1h
      named limit=1 window=1m key=user-id tier-by=user-id tiers.ann.limit=3 tiers.root.limit=unlimited
      """
          + ALL.stream()
              .map(
                  algorithm ->
                      Stream.of("%1$s", "%1$s-block block-for=1h")
                          .map(rule -> rule + " limit=2 window=1m key=user-id algorithm=%1$s%2$s\n")
                          .collect(Collectors.joining())
                          .formatted(algorithm, UNPACED.contains(algorithm) ? "" : " max-wait=1h"))
              .collect(Collectors.joining());

  static class Plans implements LimitResolver {
    final Map<String, Limit> limits = new ConcurrentHashMap<>();

    @Override
    public Limit resolve(String rule, String key) {
      if (key.equals("unknown")) {
        throw new IllegalStateException("No such customer");
      }
      return limits.get(key);
    }
  }

  @Nested
  class InMemory extends Contract {
    InMemory() {
      super("memory");
    }
  }

  @Nested
  class OnRedis extends Contract {
    OnRedis() {
      super("redis");
    }

    @Test
    void aBlockThatNobodyWaitedForIsSeenByTheNextCall() {
      for (int i = 0; i < 1000; i++) {
        String key = "key-" + i;
        app.admitted(2, "brief-block", key);
        assertThat(limiter.peek("brief-block", key).status()).isEqualTo(Status.BLOCKED);
      }
    }

    @Test
    void continuationsThatBlockHoldUpNobody() throws Exception {
      int blockers = 4 * Runtime.getRuntime().availableProcessors() + 8;
      var blocked = new Semaphore(0);
      var release = new Semaphore(0);
      Thread caller = Thread.currentThread();
      try {
        for (int i = 0; i < blockers; ) {
          var ranHere = new AtomicBoolean();
          var unused =
              limiter
                  .tryAcquireAsync("plain", UUID.randomUUID().toString())
                  .thenRun(
                      () -> {
                        // A continuation added after Redis has answered runs on the caller.
                        ranHere.set(Thread.currentThread().equals(caller));
                        blocked.release();
                        if (!ranHere.get()) {
                          release.acquireUninterruptibly();
                        }
                      });
          assertThat(blocked.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
          i += ranHere.get() ? 0 : 1;
        }
        assertThat(limiter.tryAcquire("plain", "a").status()).isEqualTo(Status.ALLOWED);
        assertThat(limiter.tryAcquireAsync("plain", "a").get(30, TimeUnit.SECONDS).remaining())
            .isEqualTo(1);
      } finally {
        release.release(blockers);
      }
    }
  }

  @Nested
  class OnSql extends Contract {
    OnSql() {
      super("jdbc");
    }
  }

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract static class Contract {
    final LimitedContext app;
    final RateLimiter limiter;
    final Map<String, Limit> plans;

    Contract(String store) {
      app = new LimitedContext(store, RULES, Plans.class);
      limiter = app.limiter;
      plans = app.bean(Plans.class).limits;
    }

    List<String> algorithms() {
      return ALL;
    }

    @BeforeEach
    void startAfresh() {
      app.startAfresh();
      plans.clear();
    }

    @AfterAll
    void stop() {
      app.close();
    }

    @Test
    void aDecisionHasTheFigures() {
      Decision first = limiter.tryAcquire("plain", "a");
      assertThat(first.allowed()).isTrue();
      assertThat(first.limit()).isEqualTo(3);
      assertThat(first.remaining()).isEqualTo(2);
      assertThat(first.retryAfter()).isZero();
      assertThat(first.delay()).isZero();
      assertThat(first.resetAfter()).isEqualTo(ofMinutes(1));

      app.clock.advance(ofSeconds(20));
      limiter.tryAcquire("plain", "a", 2);
      Decision refused = limiter.tryAcquire("plain", "a");
      assertThat(refused.allowed()).isFalse();
      assertThat(refused.neverFits()).isFalse();
      assertThat(refused.remaining()).isZero();
      assertThat(refused.delay()).isZero();
      assertThat(refused.retryAfter()).isEqualTo(ofSeconds(40));
      assertThat(refused.resetAfter()).isEqualTo(ofMinutes(1));
      assertThat(limiter.tryAcquire("plain", "a", 2).retryAfter()).isEqualTo(ofMinutes(1));
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void aCostAboveTheCapacityNeverFitsAndZeroIsFree(String rule) {
      for (long cost : new long[] {3, Long.MAX_VALUE}) {
        Decision decision = limiter.tryAcquire(rule, "a", cost);
        assertThat(decision.status()).isEqualTo(Status.NEVER_FITS);
        assertThat(decision.retryAfter()).isEqualTo(ofMinutes(1));
      }
      assertThat(limiter.tryAcquire(rule, "a", 0).remaining()).isEqualTo(2);
      assertThat(app.admitted(3, rule, "a")).isEqualTo(2);
      assertThat(limiter.tryAcquire(rule, "a", 0).allowed()).isTrue();
    }

    @Test
    void aLimitOfZeroRefusesEverything() throws Exception {
      assertThat(
              List.of(
                  limiter.tryAcquire("none", "a"),
                  limiter.tryAcquire("none", "a", 0),
                  limiter.peek("none", "a"),
                  limiter.acquire("none", "a", ofHours(1))))
          .allMatch(each -> each.neverFits() && each.retryAfter().equals(ofMinutes(1)));
    }

    @Test
    void mistakesAreErrors() {
      assertThatIllegalArgumentException().isThrownBy(() -> limiter.tryAcquire("plain", "a", -1));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> limiter.tryAcquireAsync("plain", "a", -1).join());
      assertThatIllegalArgumentException()
          .isThrownBy(() -> limiter.acquire("plain", "a", -1, ofSeconds(1)));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> limiter.tryAcquire("plain", null))
          .withMessageContaining("user-id");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> limiter.tryAcquire("plane", "a"))
          .withMessageContainingAll("plane", "plain");
    }

    @Test
    void theRulesCostAppliesUnlessOneIsGiven() throws Exception {
      assertThat(limiter.tryAcquire("dear", "a").remaining()).isEqualTo(3);
      assertThat(limiter.tryAcquireAsync("dear", "a").join().remaining()).isEqualTo(1);
      assertThat(limiter.peek("dear", "a").allowed()).isFalse();
      assertThat(limiter.acquire("dear", "a", Duration.ZERO).allowed()).isFalse();
      assertThat(limiter.tryAcquire("dear", "a", 1).allowed()).isTrue();
    }

    @Test
    void rulesAndKeysAreSeparate() {
      String lengthy = "k".repeat(7000);
      for (String key : List.of("a", "A", "", "{a}", "\0a", lengthy, lengthy + "k")) {
        assertThat(app.admitted(4, "plain", key)).isEqualTo(3);
        assertThat(app.admitted(4, "twin", key)).isEqualTo(3);
      }
    }

    @Test
    void aGlobalRuleIgnoresTheKey() {
      assertThat(limiter.tryAcquire("everyone", "a").allowed()).isTrue();
      assertThat(limiter.tryAcquire("everyone", null).allowed()).isTrue();
      assertThat(limiter.tryAcquire("everyone", "b").allowed()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
      "2001:db8::1, 2001:DB8:0:0::2",
      "203.0.113.5, ::ffff:203.0.113.5",
      "night job, night job"
    })
    void anAddressIsReadAsARequestsWouldBe(String one, String same) {
      assertThat(limiter.tryAcquire("address", one).allowed()).isTrue();
      assertThat(limiter.tryAcquire("address", same).allowed()).isFalse();
      assertThat(limiter.tryAcquire("address", "2001:db8:1::1").allowed()).isTrue();
    }

    @Test
    void onlyAnAddressRuleExemptsAnAddress() {
      assertThat(app.admitted(5, "address", "192.0.2.7")).isEqualTo(5);
      assertThat(app.admitted(5, "plain", "192.0.2.7")).isEqualTo(3);
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void peekChargesNothingAndResetForgetsOneKey(String rule) {
      limiter.tryAcquire(rule, "a");
      assertThat(limiter.peek(rule, "a").remaining()).isEqualTo(1);
      assertThat(app.admitted(3, rule, "a")).isEqualTo(1);
      assertThat(limiter.peek(rule, "a")).isEqualTo(limiter.tryAcquire(rule, "a"));
      app.admitted(3, rule, "b");

      limiter.reset(rule, "a");
      assertThat(app.admitted(3, rule, "a")).isEqualTo(2);
      assertThat(app.admitted(3, rule, "b")).isZero();

      limiter.resetAll();
      assertThat(app.admitted(3, rule, "b")).isEqualTo(2);
    }

    @Test
    void asyncCallsAreExact() {
      List<CompletableFuture<Decision>> calls =
          Stream.generate(() -> limiter.tryAcquireAsync("plain", "a")).limit(500).toList();
      assertThat(calls.stream().map(CompletableFuture::join).filter(Decision::allowed)).hasSize(3);
    }

    @Test
    void acquireWaitsForAPermit() throws Exception {
      limiter.tryAcquire("quick", "a");
      var waiting =
          new FutureTask<>(() -> limiter.acquire("quick", "a", ChronoUnit.FOREVER.getDuration()));
      var thread = new Thread(waiting);
      thread.start();
      Poll.until("the caller sleeps", () -> thread.getState() == Thread.State.WAITING);
      assertThat(waiting).isNotDone();
      app.clock.advance(ofMillis(50));
      assertThat(waiting.get(30, TimeUnit.SECONDS).allowed()).isTrue();
    }

    @Test
    void acquireGivesUpAtOnceOnAPermitThatCannotComeInTime() throws Exception {
      app.admitted(1, "brief-block", "a");
      assertThat(limiter.acquire("brief-block", "a", ofMinutes(59)).retryAfter())
          .isEqualTo(ofHours(1));
      assertThat(limiter.acquire("plain", "a", ofSeconds(-1)).allowed()).isTrue();
    }

    @Test
    void tryAcquireReportsThePaceAndAcquireKeepsIt() throws Exception {
      assertThat(limiter.tryAcquire("slow", "a").delay()).isZero();
      assertThat(limiter.acquire("slow", "a", ofSeconds(59)).allowed()).isFalse();
      assertThat(limiter.tryAcquire("slow", "a").delay()).isEqualTo(ofMinutes(1));

      limiter.tryAcquire("paced", "a");
      long start = System.nanoTime();
      assertThat(limiter.acquire("paced", "a", ofMinutes(1)).delay()).isEqualTo(ofMillis(100));
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ofMillis(99));
    }

    @Test
    void anInterruptedWaitGivesItsSlotBack() {
      limiter.tryAcquire("slow", "a");
      Thread.currentThread().interrupt();
      assertThatExceptionOfType(InterruptedException.class)
          .isThrownBy(() -> limiter.acquire("slow", "a", ofHours(1)));
      assertThat(limiter.tryAcquire("slow", "a").delay()).isEqualTo(ofMinutes(1));
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void anUpgradeAppliesAtOnceAndKeepsWhatWasUsed(String rule) {
      assertThat(app.admitted(4, rule, "a")).isEqualTo(2);
      plans.put("a", Limit.of(5));
      assertThat(app.admitted(6, rule, "a")).isEqualTo(3);
      plans.put("a", Limit.UNLIMITED);
      assertThat(app.admitted(6, rule, "a")).isEqualTo(6);
    }

    @Test
    void aResolverThatFailsLeavesTheConfiguredLimit() {
      plans.put("a", Limit.of(-1));
      assertThat(app.admitted(5, "plain", "a")).isEqualTo(3);
      assertThat(app.admitted(5, "plain", "unknown")).isEqualTo(3);
    }

    @Test
    void aKeyThatNamesItsTierGetsIt() {
      assertThat(app.admitted(5, "named", "bob")).isEqualTo(1);
      assertThat(app.admitted(5, "named", "ann")).isEqualTo(3);
      assertThat(app.admitted(5, "named", "root")).isEqualTo(5);
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void aBlockLastsItsTimeAndRetriesDoNotProlongIt(String algorithm) {
      String rule = algorithm + "-block";
      assertThat(app.admitted(2, rule, "a")).isEqualTo(2);
      assertThat(limiter.peek(rule, "a").status()).isEqualTo(Status.REFUSED);
      assertThat(limiter.tryAcquire(rule, "a").retryAfter()).isEqualTo(ofHours(1));
      assertThat(limiter.peek(rule, "a").status()).isEqualTo(Status.BLOCKED);
      assertThat(limiter.tryAcquire(rule, "b").allowed()).isTrue();

      app.clock.advance(ofHours(1).minusMillis(1));
      Decision blocked = limiter.tryAcquireAsync(rule, "a").join();
      assertThat(blocked.status()).isEqualTo(Status.BLOCKED);
      assertThat(blocked.remaining()).isZero();
      assertThat(blocked.retryAfter()).isEqualTo(ofMillis(1));
      app.clock.advance(ofMillis(1));
      assertThat(app.admitted(3, rule, "a")).isEqualTo(2);

      limiter.reset(rule, "a");
      assertThat(app.admitted(3, rule, "a")).isEqualTo(2);
    }

    @Test
    void aBlockShorterThanTheWaitDoesNotShortenIt() {
      for (String key : List.of("a", "b", "c", "d", "e")) {
        app.admitted(1, "brief-block", key);
        for (int i = 0; i < 5000; i++) {
          assertThat(limiter.tryAcquire("brief-block", key).retryAfter()).isEqualTo(ofHours(1));
        }
      }
    }

    @Test
    void aCostThatNeverFitsStartsNoBlock() {
      limiter.tryAcquire("brief-block", "a", 2);
      assertThat(limiter.tryAcquire("brief-block", "a").allowed()).isTrue();
    }

    @Test
    void callsUnderARuleThatCountsFailuresAreFailures() {
      assertThat(app.admitted(2, "failures", "a")).isEqualTo(2);
      assertThat(limiter.tryAcquire("failures", "a").retryAfter()).isEqualTo(ofHours(1));
    }

    @Test
    void aShadowRuleNeitherRefusesNorDelays() throws Exception {
      for (String rule : List.of("trial", "trial-pace")) {
        assertThat(app.admitted(5, rule, "a")).isEqualTo(5);
        assertThat(
                List.of(
                    limiter.tryAcquire(rule, "a"),
                    limiter.tryAcquire(rule, "a", 100),
                    limiter.tryAcquireAsync(rule, "a").join(),
                    limiter.acquire(rule, "a", ofHours(2)),
                    limiter.peek(rule, "a")))
            .allMatch(each -> each.allowed() && each.delay().isZero() && each.remaining() == 0);
      }
    }
  }

  @Test
  void aDisabledLimiterAdmitsEverything() throws Exception {
    RateLimiter off = new DisabledLimiter();
    assertThat(
            List.of(
                off.tryAcquire("any", "a"),
                off.tryAcquire("any", "a", 5),
                off.tryAcquireAsync("any", "a").join(),
                off.tryAcquireAsync("any", "a", 5).join(),
                off.acquire("any", "a", Duration.ZERO),
                off.acquire("any", "a", 5, Duration.ZERO),
                off.peek("any", "a")))
        .allMatch(Decision::allowed);
  }
}
