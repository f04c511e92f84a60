package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.BlockingExecutionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.resources.LoopResources;

/** On Redis, and on one event loop, so that holding it would stop every other request. */
@ExtendWith(OutputCaptureExtension.class)
@Timeout(120)
class WebFluxHandlersTest {

  private static RedisProcess redis;
  private static App app;

  public record Purchase(String tenant, int rows) {}

  static class Service {

    @RateLimited("two")
    Mono<String> reactive() {
      return Mono.just("reactive");
    }

    @RateLimited("two")
    String plain() {
      return "plain";
    }
  }

  @RestController
  static class Pages {

    private final Service service;

    Pages(Service service) {
      this.service = service;
    }

    @GetMapping("/free")
    String free() {
      return "free";
    }

    @GetMapping({"/plain", "/shared"})
    @RateLimited("two")
    String plain() {
      return Thread.currentThread().getName();
    }

    @GetMapping("/mono")
    @RateLimited("two")
    Mono<String> mono() {
      return Mono.just("mono");
    }

    @GetMapping(path = "/flux", produces = "text/event-stream")
    @RateLimited("two")
    Flux<String> flux() {
      return Flux.just("flux");
    }

    @GetMapping("/future")
    @RateLimited("two")
    CompletableFuture<String> future() {
      return CompletableFuture.completedFuture("future");
    }

    @GetMapping("/service")
    Mono<String> service() {
      return Mono.delay(Duration.ofMillis(1)).then(service.reactive());
    }

    @GetMapping("/plain-service")
    @RateLimited(limit = 100, window = "1h")
    String plainService() {
      return service.plain();
    }

    @PostMapping("/orders")
    @RateLimited(
        value = "tenants",
        key = "#order.tenant",
        cost = "#order.rows",
        actualCost = "#result")
    int order(@RequestParam(required = false) String note, @RequestBody Purchase order) {
      return order.rows() - 1;
    }

    @DeleteMapping("/tenants/{tenant}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @RateLimited(value = "tenants", key = "#tenant", cost = "5")
    void delete(@PathVariable String tenant) {
      Assert.isTrue(!tenant.equals("nobody"), "no such tenant");
    }

    @GetMapping("/mine")
    @RateLimited(value = "tenants", key = "#request.userPrincipal.name")
    String mine() {
      return "mine";
    }

    @GetMapping("/paced")
    @RateLimited(limit = 1, window = "1h", algorithm = "leaky-bucket", burst = 2, maxWait = "2h")
    String paced() {
      return "paced";
    }

    @GetMapping("/cached/{item}")
    @RateLimited(limit = 0, window = "1h", fallbackMethod = "cached")
    String fresh(@PathVariable String item) {
      return "fresh";
    }

    String cached(String item) {
      return "cached " + item;
    }

    @GetMapping(path = "/endless", produces = "text/event-stream")
    @RateLimited("streams")
    Flux<Long> endless() {
      return Flux.interval(Duration.ofMillis(20)).onBackpressureDrop();
    }

    @GetMapping("/elsewhere/{tenant}")
    @RateLimited(value = "tenants", key = "#tenant", cost = "5")
    String elsewhere(@PathVariable String tenant) {
      return Thread.currentThread().getName();
    }

    @ExceptionHandler
    ResponseEntity<String> anything(Exception failure) {
      return ResponseEntity.status(500).body("handled: " + failure.getMessage());
    }
  }

  static class Server implements WebFluxConfigurer {

    @Bean
    ReactorResourceFactory oneLoop() {
      var resources = new ReactorResourceFactory();
      resources.setUseGlobalResources(false);
      resources.setLoopResourcesSupplier(() -> LoopResources.create("loop", 1, true));
      resources.setShutdownQuietPeriod(Duration.ZERO);
      return resources;
    }

    @Bean
    @Order(-1000)
    WebFilter slowSignIn() {
      Mono<Principal> ann = Mono.delay(Duration.ofMillis(1)).thenReturn(() -> "ann");
      return (exchange, chain) -> chain.filter(exchange.mutate().principal(ann).build());
    }

    @Override
    public void configureBlockingExecution(BlockingExecutionConfigurer blocking) {
      blocking.setExecutor(new SimpleAsyncTaskExecutor("worker"));
      blocking.setControllerMethodPredicate(
          handler -> handler.getMethod().getName().equals("elsewhere"));
    }
  }

  @BeforeAll
  static void start() {
    redis = RedisProcess.start();
    app =
        new App(
            Set.of(App.Library.WEBFLUX),
            App.onRedis(redis.host(), redis.port())
                + """
                two limit=2 window=1h paths=/shared
                tenants limit=10 window=1h key=user-id
                streams limit=1 algorithm=concurrency
                """,
            Service.class,
            Pages.class,
            Server.class);
  }

  @BeforeEach
  void startAfresh() {
    app.limiter().resetAll();
  }

  @AfterAll
  static void stop() {
    app.close();
    redis.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/plain", "/shared", "/mono", "/flux", "/future", "/service", "/plain-service"})
  void aCallIsChargedOnceToItsClientAndRefusedWith429(String path) {
    HttpResponse<String> first = app.get(path);
    assertThat(first.statusCode()).isEqualTo(200);
    assertThat(first.headers().firstValue("X-RateLimit-Remaining")).hasValue("1");

    assertThat(app.statuses(2, path)).containsExactly(200, 429);
    assertThat(app.left("two", "127.0.0.1")).isZero();
  }

  @Test
  void expressionsSeeTheBodyAndTheResult() {
    String order = "{\"tenant\": \"acme\", \"rows\": 6}";

    assertThat(app.send("POST", "/orders", "{").join().body()).startsWith("handled");
    assertThat(app.send("POST", "/orders", order).join().body()).isEqualTo("5");
    assertThat(app.left("tenants", "acme")).isEqualTo(5);
    assertThat(app.send("POST", "/orders", order).join().statusCode()).isEqualTo(429);
  }

  @Test
  void aVoidHandlerKeepsItsStatusAndItsExceptionHandler() {
    assertThat(
            Stream.generate(() -> app.send("DELETE", "/tenants/acme", "").join().statusCode())
                .limit(3))
        .containsExactly(204, 204, 429);
    assertThat(app.send("DELETE", "/tenants/nobody", "").join().body())
        .isEqualTo("handled: no such tenant");
  }

  @Test
  void anExpressionSeesAUserThatTakesTimeToLoad() {
    app.get("/mine");

    assertThat(app.left("tenants", "ann")).isEqualTo(9);
  }

  @Test
  void aFallbackAnswers() {
    assertThat(app.get("/cached/tea").body()).isEqualTo("cached tea");
  }

  @Test
  void aHandlerRunsOnTheThreadThatWebFluxChose() {
    assertThat(app.get("/plain").body()).startsWith("loop");
    assertThat(app.get("/elsewhere/acme").body()).startsWith("worker");
    assertThat(app.statuses(2, "/elsewhere/acme")).containsExactly(200, 429);
  }

  @Test
  void theEventLoopGoesOnWhileRedisIsSilent() {
    List<CompletableFuture<HttpResponse<String>>> held;
    redis.freeze();
    try {
      held = List.of(app.send("GET", "/plain", ""), app.send("DELETE", "/tenants/acme", ""));
      assertThat(app.statuses(20, "/free")).containsOnly(200);
      assertThat(held).noneMatch(CompletableFuture::isDone);
    } finally {
      redis.thaw();
    }
    assertThat(held).map(response -> response.join().statusCode()).containsExactly(200, 204);
  }

  @Test
  void theEventLoopGoesOnWhileACallIsPaced() throws IOException {
    app.get("/paced");
    try (Socket waiting = open("/paced")) {
      assertThat(app.statuses(20, "/free")).containsOnly(200);
      assertThat(waiting.getInputStream().available()).isZero();
    }
  }

  @Test
  void aStreamHoldsItsPermitUntilItsClientLeaves() throws IOException {
    try (Socket reading = open("/endless")) {
      assertThat(reading.getInputStream().read()).isPositive();
      assertThat(app.get("/endless").statusCode()).isEqualTo(429);
    }

    Poll.until("the permit is back", () -> app.left("streams", "127.0.0.1") == 1);
  }

  @Test
  void aPlainMethodThatAsksRedisOnTheEventLoopIsReported(CapturedOutput log) {
    try (App local = new App(Set.of(), App.onRedis(redis.host(), redis.port()), Blocking.class)) {
      Mono.fromRunnable(local.bean(Blocking.class)::call)
          .subscribeOn(Schedulers.parallel())
          .block();
    }

    assertThat(log.getAll())
        .contains("Blocking.call returns a plain value and was called on an event loop");
  }

  static class Blocking {
    @RateLimited(limit = 1, window = "1h", key = "global")
    void call() {}
  }

  private static Socket open(String path) throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), app.port());
    socket
        .getOutputStream()
        .write(
            ("GET " + path + " HTTP/1.1\r\nHost: shop\r\n\r\n").getBytes(StandardCharsets.UTF_8));
    return socket;
  }
}
