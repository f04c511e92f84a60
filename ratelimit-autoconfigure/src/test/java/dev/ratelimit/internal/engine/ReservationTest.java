package dev.ratelimit.internal.engine;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Status;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Actual costs, permits in flight and calendar quotas through the API, on each store. */
class ReservationTest {

  private static final List<String> ALGORITHMS =
      List.of(
          "sliding-window",
          "sliding-window-log",
          "sliding-window-counter",
          "fixed-window",
          "token-bucket");

  private static final String RULES =
      """
      streams algorithm=concurrency limit=2 key=user-id tier-by=header:Plan tiers.pro.limit=3
      queued algorithm=concurrency limit=1 key=user-id max-wait=1h
      monthly limit=1000000000000000 window=Month time-zone=europe/berlin key=user-id
      daily limit=10 window=day time-zone=America/New_York key=user-id
      """
          + ALGORITHMS.stream()
              .map(name -> "%1$s limit=1000 window=1m key=user-id algorithm=%1$s\n".formatted(name))
              .collect(Collectors.joining());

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

    Contract(String store) {
      app = new LimitedContext(store, RULES);
      limiter = app.limiter;
    }

    List<String> algorithms() {
      return ALGORITHMS;
    }

    @BeforeEach
    void startAfresh() {
      app.startAfresh();
    }

    @AfterAll
    void stop() {
      app.close();
    }

    private long remaining(String rule) {
      return limiter.peek(rule, "a").remaining();
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void anEstimateIsSettledOnceUpOrDown(String rule) {
      try (Reservation low = limiter.reserve(rule, "a", 300)) {
        assertThat(low.decision().remaining()).isEqualTo(700);
        low.settle(100);
        low.settle(900);
        low.cancel();
      }
      assertThat(remaining(rule)).isEqualTo(900);
      try (Reservation high = limiter.reserveAsync(rule, "a", 100).join()) {
        high.settle(rule, 400);
        high.settle(0);
      }
      assertThat(remaining(rule)).isEqualTo(500);
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void closingKeepsTheEstimateAndCancellingGivesItBack(String rule) {
      Reservation closed = limiter.reserve(rule, "a", 100);
      closed.close();
      closed.cancel();
      Reservation cancelled = limiter.reserve(rule, "a", 200);
      cancelled.cancel();
      cancelled.cancel();
      cancelled.settle(500);
      assertThat(remaining(rule)).isEqualTo(900);

      closed.settle(250);
      closed.settle(50);
      assertThat(remaining(rule)).as("a cost that is known only after a hang-up").isEqualTo(750);
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void parallelCallsCannotSpendTheSamePermitsAndAnOverrunIsADebt(String rule) {
      List<CompletableFuture<Reservation>> calls =
          Stream.generate(() -> limiter.reserveAsync(rule, "a", 100)).limit(30).toList();
      List<Reservation> all = calls.stream().map(CompletableFuture::join).toList();
      assertThat(all).filteredOn(Reservation::allowed).hasSize(10);
      all.forEach(each -> each.settle(1500));

      Duration wait = limiter.tryAcquire(rule, "a").retryAfter();
      assertThat(wait).isBetween(ofMinutes(14), ofMinutes(17));
      app.clock.advance(wait.minusMillis(1));
      assertThat(limiter.tryAcquire(rule, "a").allowed()).isFalse();
      app.clock.advance(Duration.ofMillis(1));
      assertThat(limiter.tryAcquire(rule, "a").allowed()).isTrue();
    }

    @Test
    void anEstimateOfNothingDoesNotDodgeADebt() {
      limiter.reserve("sliding-window", "a", 0).settle(1500);
      assertThat(limiter.reserve("sliding-window", "a", 0).allowed()).isFalse();
    }

    @Test
    void aRunningCallCountsAgainAfterTheStoreHasLostIt() {
      try (Reservation running = limiter.reserve("streams", "a", 2)) {
        assertThat(running.allowed()).isTrue();
        limiter.resetAll();
        app.clock.advance(ofSeconds(10));
        app.bean(Engine.class).renewals.renewDue().join();
        assertThat(remaining("streams")).isZero();
      }
      assertThat(remaining("streams")).isEqualTo(2);
    }

    @Test
    void mistakesAreErrors() {
      try (Reservation reservation = limiter.reserve("fixed-window", "a", 5)) {
        assertThatIllegalArgumentException().isThrownBy(() -> reservation.settle(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> reservation.settle("fixed-widow", 1));
        reservation.settle("token-bucket", 900);
      }
      assertThat(remaining("fixed-window")).isEqualTo(995);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> limiter.tryAcquire("streams", "a"))
          .withMessageContaining("reserve");
    }

    @Test
    void ofSeveralRulesOneMustBeNamed() {
      CallReservation counting = app.bean(Engine.class).open(true);
      counting.charge(List.of(app.claim("sliding-window", "a"))).join();
      counting.settle(1500);
      assertThat(remaining("sliding-window")).as("a rule that only counts requests").isEqualTo(999);

      CallReservation both = app.bean(Engine.class).open(true);
      both.charge(
              List.of(
                  app.claim("fixed-window", "a").withCost(2),
                  app.claim("token-bucket", "a").withCost(2)))
          .join();
      assertThatIllegalStateException()
          .isThrownBy(() -> both.settle(7))
          .withMessageContaining("token-bucket");
      both.settle("TOKEN_BUCKET", 7);
      assertThat(List.of(remaining("fixed-window"), remaining("token-bucket")))
          .containsExactly(998L, 993L);
    }

    @Test
    void aPermitInFlightIsHeldUntilItsCallEndsHoweverLongThatTakes() {
      try (Reservation first = limiter.reserve("streams", "a");
          Reservation second = limiter.reserve("streams", "a")) {
        first.settle(0);
        for (int i = 0; i < 20; i++) {
          app.clock.advance(ofSeconds(11));
          app.bean(Engine.class).renewals.renewDue().join();
        }
        Decision refused = limiter.reserve("streams", "a").decision();
        assertThat(refused.status()).isEqualTo(Status.REFUSED);
        assertThat(refused.retryAfter()).isEqualTo(ofSeconds(1));
        assertThat(limiter.peek("streams", "a", "pro").remaining()).isEqualTo(1);

        second.close();
        second.close();
        assertThat(remaining("streams")).isEqualTo(1);
      }
      assertThat(remaining("streams")).isEqualTo(2);
    }

    @Test
    void callersWaitInOrderForAPermitInFlightAndMayGiveUp() {
      Reservation running = limiter.reserve("queued", "a");
      List<CompletableFuture<Reservation>> waiting = new ArrayList<>();
      for (int i = 0; i < 5; i++) {
        waiting.add(limiter.reserveAsync("queued", "a"));
        app.awaitWaiting(waiting.size());
      }
      waiting.remove(2).cancel(false);
      waiting.remove(0).cancel(false);
      for (int next = 0; next < waiting.size(); next++) {
        assertThat(waiting.subList(next, waiting.size())).noneMatch(CompletableFuture::isDone);
        running.close();
        running = waiting.get(next).orTimeout(1, TimeUnit.MINUTES).join();
        assertThat(running.allowed()).isTrue();
      }
      running.close();
      assertThat(remaining("queued")).isEqualTo(1);
    }

    @Test
    void aMonthEndsAtItsZonesMidnightAndLeavesNoDebt() {
      app.clock.set(Instant.parse("2032-02-01T12:00:00Z"));
      limiter.reserve("monthly", "a", 999_999_999_999_999L).settle(999_999_999_999_998L);
      assertThat(remaining("monthly")).isEqualTo(2);
      limiter.reserve("monthly", "a", 1).settle(Long.MAX_VALUE);

      Instant march = Instant.parse("2032-02-29T23:00:00Z");
      app.clock.set(march.minusSeconds(5));
      assertThat(limiter.tryAcquire("monthly", "a").retryAfter()).isEqualTo(ofSeconds(5));
      app.clock.set(march);
      assertThat(remaining("monthly")).isEqualTo(1_000_000_000_000_000L);
    }

    @Test
    void anOverrunThatIsSettledAfterMidnightEndsWithItsDay() {
      app.clock.set(Instant.parse("2030-01-02T04:59:58Z"));
      try (Reservation early = limiter.reserve("daily", "a", 1);
          Reservation late = limiter.reserve("daily", "a", 1)) {
        app.clock.advance(Duration.ofSeconds(1));
        early.settle(4);
        assertThat(remaining("daily")).isEqualTo(5);
        app.clock.advance(Duration.ofSeconds(1));
        late.settle(50);
      }
      assertThat(remaining("daily")).isEqualTo(10);
    }

    @Test
    void theDayOfAClockChangeIsShorter() {
      app.clock.set(Instant.parse("2030-03-10T05:00:00Z"));
      assertThat(limiter.tryAcquire("daily", "a").resetAfter()).isEqualTo(ofHours(23));
    }
  }
}
