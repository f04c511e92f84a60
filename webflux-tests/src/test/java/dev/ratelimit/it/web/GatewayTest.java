package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.annotation.Bean;

/** Two instances of Spring Cloud Gateway's WebFlux server on one Redis, before a real upstream. */
@Tag("gateway")
class GatewayTest {
  private static final String ORIGIN = "http://127.0.0.1:1";
  private static final List<String> forwarded = new CopyOnWriteArrayList<>();
  private static final ExecutorService upstreamThreads = Executors.newCachedThreadPool();
  private static volatile CompletableFuture<Void> streamEnds;
  private static HttpServer upstream;
  private static RunningApp one;
  private static RunningApp other;

  static class StoppedClock {
    @Bean
    SettableClock clock() {
      return new SettableClock(Site.START);
    }
  }

  @BeforeAll
  static void start() throws IOException {
    upstream = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    upstream.setExecutor(upstreamThreads);
    upstream.createContext(
        "/",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          forwarded.add((exchange.getRequestURI() + " " + body).strip());
          if (exchange.getRequestURI().getPath().equals("/chat")) {
            exchange.getResponseHeaders().add("Content-Type", "text/event-stream");
            exchange.getResponseHeaders().add("X-Tokens", "40");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("data: first\n\n".getBytes(UTF_8));
            exchange.getResponseBody().flush();
            streamEnds.join();
          } else {
            exchange.sendResponseHeaders(body.endsWith("wrong") ? 401 : 204, -1);
          }
          exchange.close();
        });
    upstream.start();
    String settings =
        """
        GATEWAY.routes[0].id=shop
        GATEWAY.routes[0].uri=http://127.0.0.1:%d
        GATEWAY.routes[0].predicates[0]=Path=/shop/**
        GATEWAY.routes[0].filters[0]=StripPrefix=1
        GATEWAY.globalcors.cors-configurations.[/**].allowed-origins=%s
        GATEWAY.globalcors.cors-configurations.[/**].allowed-methods=GET
        spring.cloud.compatibility-verifier.enabled=false
        ratelimit.store=redis
        ratelimit.redis.timeout=30s
        ratelimit.redis.key-prefix=%s
        ratelimit.quota-path=/rate_limit
        """
                .formatted(upstream.getAddress().getPort(), ORIGIN, UUID.randomUUID())
                .replace("GATEWAY", "spring.cloud.gateway.server.webflux")
            + (SpringBootVersion.getVersion().startsWith("3")
                ? "server.forward-headers-strategy=framework\n"
                : "server.request.header.forwarded.strategy=framework\nserver.request.header.forwarded.use-prefix=true\n")
            + rule("orders", "paths=/shop/orders key=client-id limit=2")
            + rule("crowd", "paths=/shop/crowd limit=50")
            + rule("login", "paths=/shop/login key=param:user count=failures limit=1")
            + rule("streams", "paths=/shop/chat algorithm=concurrency limit=1")
            + rule(
                "tokens",
                "paths=/shop/chat limit=100 cost=10 actual-cost=#response.getHeader('X-Tokens')");
    one = new RunningApp(List.of(RunningApp.Open.class, StoppedClock.class), settings);
    other = new RunningApp(List.of(RunningApp.Open.class, StoppedClock.class), settings);
  }

  @AfterAll
  static void stop() {
    one.close();
    other.close();
    upstream.stop(0);
    upstreamThreads.shutdownNow();
  }

  @BeforeEach
  void reset() {
    Stream.of(one, other).forEach(gateway -> gateway.bean(RateLimiter.class).resetAll());
    forwarded.clear();
    streamEnds = new CompletableFuture<>();
  }

  @AfterEach
  void endStream() {
    streamEnds.complete(null);
  }

  @Test
  void onlyAdmittedRequestsReachTheUpstream() {
    assertThat(Site.quota(one.get("/shop/orders"))).containsExactly("2", "1", "1800000061");
    assertThat(other.statuses(2, "/shop/orders")).containsExactly(204, 429);
    assertThat(one.get("/shop/orders", "X-API-Key", "other").statusCode()).isEqualTo(204);
    assertThat(forwarded).containsExactly("/orders", "/orders", "/orders");
    assertThat(one.get("/rate_limit").body()).contains("\"orders\":{\"limit\":2,\"remaining\":0");
  }

  @Test
  void aCrowdOverBothInstancesGetsExactlyTheLimit() {
    List<CompletableFuture<HttpResponse<String>>> crowd =
        IntStream.range(0, 120)
            .mapToObj(i -> (i % 2 == 0 ? one : other).sendAsync("GET", "/shop/crowd", ""))
            .toList();
    assertThat(
            crowd.stream()
                .collect(
                    Collectors.groupingBy(each -> each.join().statusCode(), Collectors.counting())))
        .isEqualTo(Map.of(204, 50L, 429, 70L));
    assertThat(forwarded).hasSize(50);
  }

  @Test
  void aScriptCanReadTheRefusal() {
    one.statuses(2, "/shop/orders");
    HttpResponse<String> refused = one.get("/shop/orders", "Origin", ORIGIN);
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
    assertThat(refused.headers().firstValue("Access-Control-Expose-Headers").orElseThrow())
        .contains("Retry-After");
    assertThat(forwarded).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/shop/%6frders",
        "/shop//orders",
        "/shop/./orders",
        "/shop/a/../orders",
        "/shop/a%2f..%2forders",
        "/shop/..;/shop/orders"
      })
  void spellingsThatAnUpstreamMayNormaliseAreLimitedToo(String path) {
    one.statuses(2, "/shop/orders");
    assertThat(one.get(path).statusCode()).isEqualTo(429);
  }

  @Test
  void aPathThatStartsInAForwardedPrefixIsLimitedToo() {
    assertThat(one.statuses(3, "/orders", "X-Forwarded-Prefix", "/shop"))
        .containsExactly(204, 204, 429);
  }

  @Test
  void aFormThatGivesTheKeyStillReachesTheUpstreamWhoseStatusCounts() {
    String[] form = {"Content-Type", "application/x-www-form-urlencoded"};
    assertThat(one.send("POST", "/shop/login", "user=ann&password=a%20b", form).statusCode())
        .isEqualTo(204);
    Poll.until("the login is given back", () -> Site.remaining(other, "login", "ann") == 1);
    assertThat(other.send("POST", "/shop/login", "user=ann&password=wrong", form).statusCode())
        .isEqualTo(401);
    assertThat(one.send("POST", "/shop/login", "user=ann&password=wrong", form).statusCode())
        .isEqualTo(429);
    assertThat(forwarded)
        .containsExactly("/login user=ann&password=a%20b", "/login user=ann&password=wrong");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUpstreamsStreamHoldsItsPlaceOnBothInstancesAndIsSettled(boolean clientLeaves)
      throws IOException {
    try (var reader = new Hangup(one, "/shop/chat")) {
      assertThat(reader.status()).isEqualTo(200);
      assertThat(other.get("/shop/chat").statusCode()).isEqualTo(429);
      if (clientLeaves) {
        reader.close();
      } else {
        streamEnds.complete(null);
      }
      Poll.until("the place is free", () -> Site.remaining(other, "streams", "127.0.0.1") == 1);
      Poll.until(
          "the tokens are settled", () -> Site.remaining(other, "tokens", "127.0.0.1") == 60);
    }
  }
}
