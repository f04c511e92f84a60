package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.NoBlockedEventLoop;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.SharedDatabase;
import dev.ratelimit.testsupport.SqlDatabase;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What is particular to a server with few threads. {@link NoBlockedEventLoop} watches each case.
 */
class EventLoopTest {
  private static final String CLIENT = "127.0.0.1";
  private static final String RULES =
      rule("address", "paths=/thread limit=2")
          + rule("user", "paths=/thread key=user-id limit=9")
          + rule("places", "paths=/stream,/silent,/broken algorithm=concurrency limit=1")
          + rule("line", "paths=/line/** algorithm=concurrency limit=1 max-wait=1m")
          + rule("paced", "paths=/paced algorithm=leaky-bucket limit=20 window=1s")
          + rule(
              "slow",
              "paths=/slow key=param:user algorithm=leaky-bucket limit=1 burst=5 max-wait=5m")
          + rule(
              "tokens",
              "paths=/stream limit=100 cost=10 actual-cost=#response.getHeader('X-Tokens')")
          + rule("api", "limit=1");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          store ->
              Site.open(
                  RULES + "ratelimit.jdbc.timeout=30s\nratelimit.store=" + store,
                  Handlers.class,
                  Arrivals.class,
                  Database.class));

  static class Database {
    @Bean
    @ConditionalOnProperty(name = "ratelimit.store", havingValue = "jdbc")
    HikariDataSource dataSource() {
      var pool = new HikariDataSource();
      pool.setJdbcUrl(SharedDatabase.of(SqlDatabase.POSTGRESQL).url());
      return pool;
    }
  }

  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @ValueSource(strings = {"memory", "redis", "jdbc"})
  @interface EachStore {}

  /** Counts the requests that have reached the limiter and are not over. */
  @Order(-500)
  static class Arrivals implements WebFilter {
    final AtomicInteger open = new AtomicInteger();

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
      exchange.getAttributes().put("arrivedOn", Thread.currentThread());
      return chain
          .filter(exchange)
          .doOnSubscribe(begun -> open.incrementAndGet())
          .doFinally(over -> open.decrementAndGet());
    }
  }

  @RestController
  static class Handlers {
    private final RateLimiter limiter;

    Handlers(RateLimiter limiter) {
      this.limiter = limiter;
    }

    @GetMapping({"/thread", "/paced"})
    String thread(@RequestAttribute Thread arrivedOn) {
      return Thread.currentThread() == arrivedOn ? "same" : Thread.currentThread().getName();
    }

    @GetMapping({"/stream", "/line/stream"})
    ResponseEntity<Flux<String>> stream() {
      return ResponseEntity.ok()
          .header("X-Tokens", "40")
          .contentType(MediaType.TEXT_EVENT_STREAM)
          .body(Flux.just("first").concatWith(Flux.never()));
    }

    @GetMapping("/silent")
    Mono<String> silent() {
      return Mono.never();
    }

    @GetMapping(path = "/broken", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
    Flux<String> broken() {
      return Flux.just("first")
          .concatWith(
              Mono.delay(Duration.ofMillis(20))
                  .then(Mono.error(new IllegalStateException("expected"))));
    }

    @GetMapping("/blocks")
    String blocks() {
      return "" + limiter.tryAcquire("api", UUID.randomUUID().toString()).allowed();
    }
  }

  private static void awaitOpen(RunningApp app, int requests) {
    Poll.until(
        requests + " requests are open", () -> app.bean(Arrivals.class).open.get() == requests);
  }

  private static void awaitRemaining(RunningApp app, String rule, long permits) {
    Poll.until(
        rule + " has " + permits + " left", () -> Site.remaining(app, rule, CLIENT) == permits);
  }

  @Test
  void thereIsNoServletApiHere() {
    assertThat(ClassUtils.isPresent("jakarta.servlet.Filter", null)).isFalse();
  }

  @Test
  void theWatchWouldSeeAWaitForAStore() {
    RunningApp app = apps.afresh("jdbc");
    // The store may answer before its caller has begun to wait.
    Poll.until(
        "a wait is seen",
        () -> app.get("/blocks").body().equals("true") && !NoBlockedEventLoop.drain().isEmpty());
  }

  @EachStore
  void aHandlerRunsOnItsRequestsEventLoopAlsoAfterAWait(String store) {
    RunningApp app = apps.afresh(store);
    for (String path : List.of("/thread", "/thread", "/paced", "/paced", "/paced")) {
      assertThat(app.get(path).body()).as(path).isEqualTo("same");
    }
    assertThat(app.get("/thread").statusCode()).isEqualTo(429);
  }

  @EachStore
  void aStreamHoldsItsPlaceUntilTheClientLeavesAndThenPaysItsActualCost(String store)
      throws IOException {
    RunningApp app = apps.afresh(store);
    try (var reader = new Hangup(app, "/stream")) {
      assertThat(reader.status()).isEqualTo(200);
      assertThat(app.get("/silent").statusCode()).isEqualTo(429);
      assertThat(Site.remaining(app, "tokens", CLIENT)).isEqualTo(90);
    }
    awaitRemaining(app, "places", 1);
    awaitRemaining(app, "tokens", 60);
  }

  @EachStore
  void aClientThatLeavesBeforeAnyAnswerFreesItsPlace(String store) throws IOException {
    RunningApp app = apps.afresh(store);
    var client = new Hangup(app, "/silent");
    awaitRemaining(app, "places", 0);
    client.close();
    awaitRemaining(app, "places", 1);
  }

  @EachStore
  void aStreamThatBreaksFreesItsPlace(String store) throws IOException {
    RunningApp app = apps.afresh(store);
    try (var reader = new Hangup(app, "/broken")) {
      assertThat(reader.status()).isEqualTo(200);
      awaitRemaining(app, "places", 1);
    }
  }

  @EachStore
  void aClientThatLeavesTheLineIsNeverServedAndTheNextOneIs(String store) throws IOException {
    RunningApp app = apps.afresh(store);
    CompletableFuture<HttpResponse<String>> patient;
    try (var holder = new Hangup(app, "/line/stream")) {
      assertThat(holder.status()).isEqualTo(200);
      var impatient = new Hangup(app, "/line/a");
      awaitOpen(app, 2);
      patient = app.sendAsync("GET", "/line/b", "");
      awaitOpen(app, 3);
      impatient.close();
      awaitOpen(app, 2);
      assertThat(patient).isNotDone();
    }
    assertThat(patient.join().statusCode()).isEqualTo(200);
    assertThat(Site.handled(app)).isOne();
    awaitRemaining(app, "line", 1);
  }

  @Test
  void aClientThatLeavesWhileTheStoreIsAskedIsGivenItsPlaceBack() throws IOException {
    try (var redis = RedisProcess.start();
        RunningApp app =
            Site.open(
                RULES
                    + "ratelimit.store=redis\nspring.data.redis.host=127.0.0.1\nspring.data.redis.port="
                    + redis.port(),
                Handlers.class,
                Arrivals.class)) {
      assertThat(app.get("/thread").statusCode()).isEqualTo(200);
      awaitOpen(app, 0);
      redis.freeze();
      try {
        var client = new Hangup(app, "/line/a");
        awaitOpen(app, 1);
        assertThat(app.get("/free").statusCode()).isEqualTo(200);
        client.close();
        awaitOpen(app, 0);
      } finally {
        redis.thaw();
      }
      assertThat(app.get("/line/b").statusCode()).isEqualTo(200);
      assertThat(Site.handled(app)).isEqualTo(2);
    }
  }

  /** The servlet stack's default is 100, since each takes a thread. */
  @Test
  void hundredsWaitWithoutHoldingUpOthers() throws IOException {
    RunningApp app = apps.afresh("memory");
    List<Hangup> waiting = new ArrayList<>();
    try {
      for (int i = 0; i < 200; i++) {
        app.bean(RateLimiter.class).tryAcquire("slow", "user" + i);
        waiting.add(new Hangup(app, "/slow?user=user" + i));
      }
      awaitOpen(app, 200);
      assertThat(app.get("/free").statusCode()).isEqualTo(200);
      awaitOpen(app, 200);
    } finally {
      for (Hangup client : waiting) {
        client.close();
      }
    }
    awaitOpen(app, 0);
    assertThat(Site.handled(app)).isOne();
  }

  @Test
  void aClientThatLeavesGivesUpItsSeatAmongTheWaiting() throws IOException {
    try (RunningApp app =
        Site.open(RULES + "ratelimit.max-waiting=1", Handlers.class, Arrivals.class)) {
      assertThat(List.of(app.get("/slow").statusCode(), app.get("/paced").statusCode()))
          .containsOnly(200);
      awaitOpen(app, 0);
      var client = new Hangup(app, "/slow");
      Poll.until("it has the seat", () -> Site.remaining(app, "slow", "ip:" + CLIENT) == 3);
      assertThat(app.get("/paced").statusCode()).isEqualTo(429);
      client.close();
      Poll.until("another may wait", () -> app.get("/paced").statusCode() == 200);
    }
  }
}
