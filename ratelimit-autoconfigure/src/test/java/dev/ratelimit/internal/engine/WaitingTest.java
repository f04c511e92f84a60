package dev.ratelimit.internal.engine;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Status;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Callers that wait for permits, on an application's own store that counts its calls. */
class WaitingTest {

  private static final List<String> ALGORITHMS =
      List.of(
          "sliding-window",
          "sliding-window-log",
          "sliding-window-counter",
          "fixed-window",
          "token-bucket");

  private static final String RULES =
      """
      quick limit=1 window=20ms key=user-id
      hourly limit=1 window=1h key=user-id max-wait=100d
      login limit=3 window=5m key=param:name count=failed-logins
      exact-login limit=1 window=5m key=param:name count=failed-logins ignore-case=false
      """
          + ALGORITHMS.stream()
              .map(name -> "%1$s limit=2 window=1m key=user-id algorithm=%1$s\n".formatted(name))
              .collect(Collectors.joining());

  static class CountingStore implements RateLimitStore, AutoCloseable {
    final AtomicInteger takes = new AtomicInteger();
    final MemoryStore memory;

    CountingStore(SettableClock clock) {
      memory = new MemoryStore(clock, 1000);
    }

    @Override
    public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
      takes.addAndGet(charges.get(0).takes() ? 1 : 0);
      return memory.acquire(charges);
    }

    @Override
    public CompletableFuture<?> refund(Charge charge, long receipt) {
      return memory.refund(charge, receipt);
    }

    @Override
    public CompletableFuture<?> reset(Charge charge) {
      return memory.reset(charge);
    }

    @Override
    public void clear() {
      memory.clear();
    }

    @Override
    public void close() {
      memory.close();
    }
  }

  private final LimitedContext app = new LimitedContext("memory", RULES, CountingStore.class);
  private final RateLimiter limiter = app.limiter;

  @AfterEach
  void stop() {
    app.close();
  }

  static List<String> algorithms() {
    return ALGORITHMS;
  }

  private static <T> T soon(CompletableFuture<T> future) {
    return future.orTimeout(1, TimeUnit.MINUTES).join();
  }

  @Test
  void callersAreServedInOrder() {
    limiter.tryAcquire("quick", "a");
    List<CompletableFuture<Decision>> line =
        Stream.generate(() -> limiter.acquireAsync("quick", "a", ofHours(1))).limit(20).toList();
    for (int next = 0; next < line.size(); next++) {
      assertThat(line.subList(next, line.size())).noneMatch(CompletableFuture::isDone);
      app.clock.advance(ofMillis(20));
      assertThat(soon(line.get(next)).allowed()).isTrue();
    }
  }

  @Test
  void onlyTheFirstOfACrowdAsksTheStore() {
    Reservation first = limiter.reserve("hourly", "a");
    long start = System.nanoTime();
    List<CompletableFuture<Reservation>> crowd =
        Stream.generate(() -> limiter.reserveAsync("hourly", "a")).limit(500).toList();
    first.cancel();
    assertThat(soon(crowd.get(0)).allowed()).isTrue();

    long polls = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
    assertThat(app.bean(CountingStore.class).takes.get()).isLessThanOrEqualTo(5 + (int) polls);
    assertThat(crowd.subList(1, 500)).noneMatch(CompletableFuture::isDone);
  }

  @ParameterizedTest
  @MethodSource("algorithms")
  void aCallerBehindOthersIsRefusedAtOnceIfItsTurnCannotComeInTime(String rule) {
    app.admitted(2, rule, "a");
    List<CompletableFuture<Decision>> line =
        Stream.generate(() -> limiter.acquireAsync(rule, "a", ofSeconds(175))).limit(8).toList();

    int inTime = rule.equals("token-bucket") ? 5 : 4;
    assertThat(line.subList(0, inTime)).noneMatch(CompletableFuture::isDone);
    assertThat(line.subList(inTime, 8))
        .allSatisfy(
            late ->
                assertThat(late.getNow(Decision.UNLIMITED).retryAfter())
                    .isGreaterThan(ofSeconds(175)));
  }

  @Test
  void aWaitEndsAtItsDeadlineWithARefusal() {
    limiter.tryAcquire("quick", "a");
    CompletableFuture<Decision> patient = limiter.acquireAsync("quick", "a", ofHours(1));
    assertThat(soon(limiter.acquireAsync("quick", "a", ofMillis(60))).status())
        .isEqualTo(Status.REFUSED);
    patient.cancel(false);
    app.awaitWaiting(0);
    assertThat(soon(limiter.acquireAsync("quick", "a", ofMillis(60))).status())
        .isEqualTo(Status.REFUSED);
  }

  @Test
  void shutdownEndsEveryWaitWithARefusal() {
    limiter.tryAcquire("hourly", "a");
    List<CompletableFuture<Reservation>> line =
        Stream.generate(() -> limiter.reserveAsync("hourly", "a")).limit(2000).toList();
    app.close();
    assertThat(line).allSatisfy(each -> assertThat(soon(each).allowed()).isFalse());
  }

  private record Login(CallReservation reservation, CompletableFuture<Verdict> verdict) {}

  private List<Login> logins(int count) {
    return Stream.generate(() -> app.bean(Engine.class).open(true))
        .limit(count)
        .map(each -> new Login(each, each.charge(List.of(app.claim("login", "ann"))).future()))
        .toList();
  }

  @Test
  void correctLoginsAreNeverRefusedHoweverManyComeAtOnce() {
    for (Login login : logins(300)) {
      assertThat(soon(login.verdict()).refusal()).isNull();
      login.reservation().loginEnded(true);
    }
    assertThat(limiter.peek("login", "ann").remaining()).isEqualTo(3);
  }

  @Test
  void ofParallelGuessesOnlyTheLimitIsTried() {
    List<Login> guesses = logins(60);
    assertThat(guesses).filteredOn(each -> each.verdict().isDone()).hasSize(3);
    guesses.subList(0, 3).forEach(each -> each.reservation().end(Ending.SUCCEEDED, null));
    assertThat(guesses.subList(3, 60))
        .allSatisfy(
            each ->
                assertThat(soon(each.verdict()).refusal().decision().retryAfter())
                    .isEqualTo(ofMinutes(5)));
  }

  @Test
  void aLoginRulesParameterIgnoresCaseUnlessToldOtherwise() {
    assertThat(
            Stream.of("strauß", "Strauß", "STRAUSS", "ſtrauss")
                .filter(name -> limiter.tryAcquire("login", name).allowed()))
        .hasSize(3);
    assertThat(
            Stream.of("ann", "Ann")
                .filter(name -> limiter.tryAcquire("exact-login", name).allowed()))
        .hasSize(2);
  }

  @Test
  void aLoginWaitsForThoseOnAnotherInstance() {
    try (var one = new LimitedContext("redis", "login limit=1 window=5m count=failed-logins");
        var other = one.anotherInstance()) {
      CallReservation running = one.bean(Engine.class).open(true);
      running.charge(List.of(one.claim("login", "ann"))).join();
      CompletableFuture<Verdict> waiting =
          other.bean(Engine.class).open(true).charge(List.of(other.claim("login", "ann"))).future();
      other.awaitWaiting(1);
      assertThat(soon(other.limiter.acquireAsync("login", "ann", Duration.ZERO)).retryAfter())
          .isEqualTo(ofSeconds(1));
      running.loginEnded(true);
      assertThat(soon(waiting).refusal()).isNull();
    }
  }
}
