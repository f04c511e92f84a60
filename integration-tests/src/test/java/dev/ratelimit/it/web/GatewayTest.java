package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;

/** The limiter in front of the routes of Spring Cloud Gateway Server Web MVC. */
@Tag("gateway")
class GatewayTest {

  private static final List<String> forwarded = new CopyOnWriteArrayList<>();
  private static HttpServer upstream;
  private static RunningApp gateway;

  static class StoppedClock {
    @Bean
    SettableClock clock() {
      return new SettableClock(Site.START);
    }
  }

  @BeforeAll
  static void start() throws IOException {
    upstream = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    upstream.createContext(
        "/",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          forwarded.add((exchange.getRequestURI() + " " + body).strip());
          if (exchange.getRequestURI().getPath().equals("/limited")) {
            exchange.getResponseHeaders().add("X-RateLimit-Limit", "777");
          }
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    upstream.start();
    gateway =
        new RunningApp(
            List.of(RunningApp.Open.class, StoppedClock.class),
            """
            spring.cloud.gateway.server.webmvc.routes[0].id=shop
            spring.cloud.gateway.server.webmvc.routes[0].uri=http://127.0.0.1:%d
            spring.cloud.gateway.server.webmvc.routes[0].predicates[0]=Path=/shop/**
            spring.cloud.gateway.server.webmvc.routes[0].filters[0]=StripPrefix=1
            """
                    .formatted(upstream.getAddress().getPort())
                + rule("orders", "paths=/shop/orders,/shop/limited key=client-id limit=2")
                + rule("login", "paths=/shop/login key=param:user limit=1"));
  }

  @AfterAll
  static void stop() {
    gateway.close();
    upstream.stop(0);
  }

  @BeforeEach
  void reset() {
    gateway.bean(RateLimiter.class).resetAll();
    forwarded.clear();
  }

  @Test
  void onlyAdmittedRequestsReachTheUpstream() {
    assertThat(Site.quota(gateway.get("/shop/orders"))).containsExactly("2", "1", "1800000061");
    assertThat(gateway.statuses(2, "/shop/orders")).containsExactly(204, 429);
    assertThat(gateway.get("/shop/orders", "Origin", "http://127.0.0.1:1").statusCode())
        .isEqualTo(429);
    assertThat(gateway.get("/shop/orders", "X-API-Key", "other").statusCode()).isEqualTo(204);
    assertThat(forwarded).containsExactly("/orders", "/orders", "/orders");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/shop/%6frders", "/shop//orders", "/shop/./orders", "/shop/a/../orders"})
  void spellingsThatAnUpstreamMayNormaliseAreLimitedToo(String path) {
    gateway.statuses(2, "/shop/orders");
    assertThat(gateway.get(path).statusCode()).isEqualTo(429);
  }

  @Test
  void aFormThatGivesTheKeyStillReachesTheUpstream() {
    String[] form = {"Content-Type", "application/x-www-form-urlencoded"};
    assertThat(gateway.send("POST", "/shop/login", "user=ann", form).statusCode()).isEqualTo(204);
    assertThat(gateway.send("POST", "/shop/login", "user=ann", form).statusCode()).isEqualTo(429);
    assertThat(forwarded).containsExactly("/login user=ann");
  }

  @Test
  void anUpstreamsOwnQuotaHeadersAreAddedToOurs() {
    assertThat(gateway.get("/shop/limited").headers().allValues("X-RateLimit-Limit"))
        .containsExactly("2", "777");
  }
}
