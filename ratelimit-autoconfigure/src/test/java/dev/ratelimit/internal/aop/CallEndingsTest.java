package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.engine.LimitedContext;
import dev.ratelimit.testsupport.Poll;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Futures, publishers and {@code @Async}: when they are charged, how they wait, and their end. */
@SuppressWarnings("FutureReturnValueIgnored")
class CallEndingsTest {

  private static final String RULES =
      """
      two limit=2 window=1m key=global
      one algorithm=concurrency limit=1 key=global
      tokens limit=1000 window=1h key=global algorithm=fixed-window
      failures limit=2 window=1m key=global count=failures
      """;

  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  public record Answer(long tokens) {}

  static class Service {

    @RateLimited("two")
    <T> Mono<T> counted(Supplier<Mono<T>> body) {
      return body.get();
    }

    @RateLimited("failures")
    Mono<String> checked(Mono<String> result) {
      return result;
    }

    @RateLimited("one")
    <T> T alone(Callable<T> body) throws Exception {
      return body.call();
    }

    @RateLimited("one")
    CompletionStage<String> alone(CompletionStage<String> result) {
      return result;
    }

    @RateLimited(value = "one", maxWait = "1h")
    Flux<String> queued(Flux<String> result) {
      return result;
    }

    @RateLimited(value = "one", maxWait = "1h")
    CompletableFuture<String> queued(Supplier<String> body) {
      return CompletableFuture.completedFuture(body.get());
    }

    @RateLimited(value = "one", maxWait = "1h")
    String queued() {
      return "ran";
    }

    @RateLimited(value = "two", maxWait = "5s")
    void impatient() {}

    @Async("single")
    @RateLimited("one")
    void inBackground(Runnable body) {
      body.run();
    }

    @Async("single")
    @RateLimited("one")
    CompletableFuture<String> computed(Runnable body) {
      body.run();
      return CompletableFuture.completedFuture("done");
    }

    @Async("single")
    @RateLimited("one")
    Future<String> plainFuture() {
      return CompletableFuture.completedFuture("done");
    }

    @Async("full")
    @RateLimited("one")
    void rejected() {}

    @Async("single")
    @RateLimited("failures")
    void checkedInBackground(boolean right) {
      Assert.isTrue(right, "wrong");
    }

    @RateLimited(value = "tokens", cost = "100", actualCost = "#result.tokens + #extra")
    Answer ask(Supplier<Answer> model, int extra) {
      return model.get();
    }

    @RateLimited(value = "tokens", cost = "100", actualCost = "#result.tokens")
    CompletableFuture<Answer> askLater(CompletableFuture<Answer> answer) {
      return answer;
    }

    @RateLimited(value = "tokens", cost = "100", actualCost = "#result.tokens + #emitted")
    Flux<Answer> stream(Flux<Answer> answers) {
      return answers;
    }

    @RateLimited(limit = 1, window = "month", timeZone = "America/New_York", key = "global")
    void monthly() {}
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAsync
  @Import({Service.class, AnnotatedCallsTest.Transactions.class})
  static class Beans {

    @Bean
    ThreadPoolTaskExecutor single() {
      return new ThreadPoolTaskExecutor();
    }

    @Bean
    Executor full() {
      return task -> {
        throw new RejectedExecutionException();
      };
    }

    @Bean
    TaskDecorator tenants() {
      return task -> {
        String tenant = TENANT.get();
        return () -> {
          TENANT.set(tenant);
          task.run();
          TENANT.remove();
        };
      };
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
  }

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  @Timeout(120)
  abstract static class Contract {

    final LimitedContext app;
    final Service service;
    final ThreadPoolExecutor worker;

    Contract(String store) {
      app = new LimitedContext(store, RULES, Beans.class);
      service = app.bean(Service.class);
      worker = app.bean(ThreadPoolTaskExecutor.class).getThreadPoolExecutor();
    }

    @BeforeEach
    void startAfresh() {
      app.startAfresh();
    }

    @AfterEach
    void clearThread() {
      TENANT.remove();
      SecurityContextHolder.clearContext();
    }

    @AfterAll
    void stop() {
      app.close();
    }

    long left(String rule) {
      return app.limiter.peek(rule, null).remaining();
    }

    void awaitLeft(String rule, long permits) {
      Poll.until(rule + " has " + permits + " left", () -> left(rule) == permits);
    }

    /** Keeps the only worker busy until the result is completed. */
    CompletableFuture<Void> occupyWorker() {
      var done = new CompletableFuture<Void>();
      worker.execute(done::join);
      return done;
    }

    @Test
    void aPublisherIsChargedForEachSubscriptionAndNotBefore() {
      var runs = new AtomicInteger();
      Mono<Integer> mono = service.counted(() -> Mono.just(runs.incrementAndGet()));
      assertThat(left("two")).isEqualTo(2);

      assertThat(mono.block()).isEqualTo(1);
      assertThat(mono.block()).isEqualTo(2);
      assertThat(mono.onErrorReturn(RateLimitExceededException.class, -1).block()).isEqualTo(-1);
      assertThat(runs).hasValue(2);
    }

    @Test
    void aPublishersOutcomeIsSeen() {
      for (int i = 0; i < 5; i++) {
        service.checked(Mono.just("right")).block();
        service.checked(Mono.empty()).block();
      }
      service.checked(Mono.error(new IOException())).onErrorComplete().block();

      assertThat(left("failures")).isEqualTo(1);
    }

    @Test
    void aMethodHoldsItsPermitUntilItReturnsOrThrows() throws Exception {
      assertThat(service.alone(() -> left("one"))).isZero();
      assertThatThrownBy(() -> service.alone(() -> service.alone(() -> "nested")))
          .isInstanceOf(RateLimitExceededException.class);

      assertThat(left("one")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"completes", "fails", "is cancelled"})
    void aFutureHoldsItsPermitUntilIt(String ends) {
      var work = new CompletableFuture<String>();
      CompletableFuture<String> returned = service.alone(work).toCompletableFuture();
      Poll.until("the method has run", () -> work.getNumberOfDependents() > 0);
      assertThat(service.alone(work))
          .failsWithin(Duration.ofMinutes(1))
          .withThrowableThat()
          .withCauseInstanceOf(RateLimitExceededException.class);

      switch (ends) {
        case "completes" -> work.complete("");
        case "fails" -> work.completeExceptionally(new IOException());
        default -> returned.cancel(true);
      }

      awaitLeft("one", 1);
      assertThat(work).isDone();
    }

    @Test
    void aPlainFutureHoldsItsPermitUntilItIsDone() throws Exception {
      var work = new FutureTask<>(() -> "");
      assertThat(service.alone(() -> work)).isSameAs(work);
      assertThat(left("one")).isZero();

      work.run();

      awaitLeft("one", 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"completes", "fails", "is cancelled"})
    void aStreamHoldsItsPermitUntilIt(String ends) {
      Sinks.Many<String> source = Sinks.many().unicast().onBackpressureBuffer();
      Disposable subscription = service.queued(source.asFlux()).onErrorComplete().subscribe();
      Poll.until("it streams", () -> source.currentSubscriberCount() == 1);
      source.tryEmitNext("first");
      assertThat(left("one")).isZero();

      switch (ends) {
        case "completes" -> source.tryEmitComplete();
        case "fails" -> source.tryEmitError(new IOException());
        default -> subscription.dispose();
      }

      awaitLeft("one", 1);
    }

    @Test
    void waitingHoldsNoThreadAndACallerThatLeavesTakesNothing() {
      List<String> ran = new CopyOnWriteArrayList<>();
      CompletableFuture<String> last;
      try (Reservation running = app.limiter.reserve("one", null)) {
        assertThat(running.allowed()).isTrue();
        Disposable stream = service.queued(Flux.just("stream").doOnNext(ran::add)).subscribe();
        CompletableFuture<String> future = service.queued(() -> "" + ran.add("future"));
        last = service.queued(() -> "" + ran.add("last"));
        app.awaitWaiting(3);

        stream.dispose();
        future.cancel(true);
        app.awaitWaiting(1);
      }

      last.join();
      assertThat(ran).containsExactly("last");
      assertThat(left("one")).isEqualTo(1);
    }

    @Test
    void aMethodThatRunsLaterHasItsCallersUserAndDecoratedState() {
      TENANT.set("acme");
      SecurityContextHolder.getContext()
          .setAuthentication(
              UsernamePasswordAuthenticationToken.authenticated("ann", "", List.of()));
      CompletableFuture<String> seen;
      try (Reservation running = app.limiter.reserve("one", null)) {
        assertThat(running.allowed()).isTrue();
        seen =
            service.queued(
                () ->
                    SecurityContextHolder.getContext().getAuthentication().getName()
                        + TENANT.get());
      }

      assertThat(seen.join()).isEqualTo("annacme");
    }

    @Test
    void aCallInATransactionStaysOnItsThread() {
      String ranOn =
          new TransactionTemplate(app.bean(AnnotatedCallsTest.Transactions.class))
              .execute(status -> service.queued(() -> Thread.currentThread().getName()).join());

      assertThat(ranOn).isEqualTo(Thread.currentThread().getName());
    }

    @Test
    void maxWaitHoldsAPlainCallerOrRefusesItAtOnce() {
      CompletableFuture<String> waiting;
      try (Reservation running = app.limiter.reserve("one", null)) {
        assertThat(running.allowed()).isTrue();
        waiting = CompletableFuture.supplyAsync(service::queued);
        app.awaitWaiting(1);
      }
      assertThat(waiting.join()).isEqualTo("ran");

      service.impatient();
      service.impatient();
      assertThatThrownBy(service::impatient).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aPlainMethodNeverWaitsForPermitsOnAnEventLoop() {
      try (Reservation running = app.limiter.reserve("one", null)) {
        assertThat(running.allowed()).isTrue();

        assertThatThrownBy(
                Mono.fromSupplier(service::queued).subscribeOn(Schedulers.parallel())::block)
            .isInstanceOf(RateLimitExceededException.class);
      }
    }

    @Test
    void anAsyncMethodHoldsItsPermitWhileItIsQueuedAndRuns() {
      CompletableFuture<Void> busy = occupyWorker();
      var leftInside = new CompletableFuture<Long>();
      service.inBackground(
          () -> {
            leftInside.complete(left("one"));
            throw new IllegalArgumentException("expected");
          });
      assertThatThrownBy(() -> service.inBackground(() -> {}))
          .isInstanceOf(RateLimitExceededException.class);

      busy.complete(null);

      assertThat(leftInside.join()).isZero();
      awaitLeft("one", 1);
    }

    @Test
    void cancellingARunningAsyncMethodFreesNothingUntilItEnds() {
      var started = new CompletableFuture<Void>();
      var finish = new CompletableFuture<Void>();
      CompletableFuture<String> result =
          service.computed(
              () -> {
                started.complete(null);
                finish.join();
              });
      started.join();

      result.cancel(true);
      assertThat(left("one")).isZero();

      finish.complete(null);
      awaitLeft("one", 1);
    }

    @Test
    void anAsyncTaskThatNeverRunsGivesItsPermitBack() {
      CompletableFuture<Void> busy = occupyWorker();
      for (Supplier<Future<String>> call :
          List.<Supplier<Future<String>>>of(
              () -> service.computed(() -> {}), service::plainFuture)) {
        Future<String> queued = call.get();
        awaitLeft("one", 0);
        queued.cancel(true);
        awaitLeft("one", 1);
      }

      service.inBackground(() -> {});
      worker.getQueue().removeIf(discarded -> true);
      Poll.until(
          "the discarded task's permit is back",
          () -> {
            System.gc();
            return left("one") == 1;
          });
      busy.complete(null);
    }

    @Test
    void aRejectedAsyncTaskGivesItsPermitBack() {
      assertThatThrownBy(service::rejected).isInstanceOf(RejectedExecutionException.class);

      assertThat(left("one")).isEqualTo(1);
    }

    @Test
    void anAsyncMethodsOutcomeIsSeen() throws Exception {
      service.checkedInBackground(true);
      service.checkedInBackground(false);
      worker.submit(() -> {}).get();

      assertThat(left("failures")).isEqualTo(1);
    }

    @Test
    void theActualCostReplacesTheEstimate() {
      service.ask(() -> new Answer(7), 3);
      assertThat(left("tokens")).isEqualTo(990);

      service.askLater(CompletableFuture.completedFuture(new Answer(290))).join();
      assertThat(left("tokens")).isEqualTo(700);

      service.stream(Flux.just(new Answer(1), new Answer(48))).blockLast();
      assertThat(left("tokens")).isEqualTo(650);

      service.ask(() -> new Answer(1650), 0);
      app.clock.advance(Duration.ofHours(1));
      assertThat(left("tokens")).isZero();
    }

    @Test
    void theEstimateStandsWhereThereIsNoResult() {
      service.ask(() -> null, 0);
      assertThatThrownBy(() -> service.ask(() -> Optional.<Answer>empty().orElseThrow(), 0))
          .isInstanceOf(NoSuchElementException.class);

      assertThat(left("tokens")).isEqualTo(800);
    }

    @Test
    void leavingAStreamNeverLowersItsCost() {
      service.stream(Flux.just(new Answer(4)).concatWith(Flux.never())).blockFirst();
      assertThat(left("tokens")).isEqualTo(900);

      service.stream(Flux.just(new Answer(299)).concatWith(Flux.never())).blockFirst();
      awaitLeft("tokens", 600);
    }

    @Test
    void anOwnRuleCanFollowTheCalendar() {
      service.monthly();
      app.clock.advance(Duration.ofHours(5).minusMillis(1));
      assertThatThrownBy(service::monthly).isInstanceOf(RateLimitExceededException.class);

      app.clock.advance(Duration.ofMillis(1));
      service.monthly();
    }
  }
}
