package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.client.HttpStatusCodeException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Rules with hosts, through every kind of client, against a partner on loopback. */
@ExtendWith(OutputCaptureExtension.class)
class OutboundTest {
  private static final AtomicInteger received = new AtomicInteger();
  private static final String NO_SERVER = "spring.main.web-application-type=none\n";
  private static HttpServer partner;
  private static RunningApp app;
  private static RunningApp other;

  interface Partner {
    @GetExchange
    String get(URI uri);
  }

  enum Client {
    REST_CLIENT,
    REST_TEMPLATE,
    WEB_CLIENT,
    INTERFACE;

    /** The response's status, or 0 if the call was refused here. */
    int get(String path) {
      URI uri = uri(path);
      try {
        switch (this) {
          case REST_CLIENT -> rest().get().uri(uri).retrieve().body(String.class);
          case REST_TEMPLATE -> template().getForObject(uri, String.class);
          case WEB_CLIENT -> web().get().uri(uri).retrieve().bodyToMono(String.class).block();
          case INTERFACE ->
              HttpServiceProxyFactory.builderFor(RestClientAdapter.create(rest()))
                  .build()
                  .createClient(Partner.class)
                  .get(uri);
        }
        return 200;
      } catch (HttpStatusCodeException e) {
        return e.getStatusCode().value();
      } catch (WebClientResponseException e) {
        return e.getStatusCode().value();
      } catch (RateLimitExceededException e) {
        assertThat(e.isOutbound()).isTrue();
        return 0;
      }
    }

    List<Integer> get(String... paths) {
      return Stream.of(paths).map(this::get).toList();
    }
  }

  private static RestClient rest() {
    return app.bean(RestClient.Builder.class).build();
  }

  /** Its builder's package depends on the version of Boot. */
  @SuppressWarnings("removal")
  private static RestTemplate template() {
    return ReflectionTestUtils.invokeMethod(app.context().getBean("restTemplateBuilder"), "build");
  }

  private static WebClient web() {
    return app.bean(WebClient.Builder.class).build();
  }

  private static URI uri(String path) {
    return URI.create("http://127.0.0.1:" + partner.getAddress().getPort() + path);
  }

  /** Takes its status and headers from the query. Under "open" the body never ends. */
  private static void answer(HttpExchange exchange) throws IOException {
    received.incrementAndGet();
    for (String pair :
        Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "a=b").split("&", -1)) {
      exchange.getResponseHeaders().add(pair.split("=", -1)[0], pair.split("=", -1)[1]);
    }
    String status = exchange.getResponseHeaders().getFirst("status");
    exchange.sendResponseHeaders(status == null ? 200 : Integer.parseInt(status), 0);
    exchange.getResponseBody().write("ok\n".getBytes(StandardCharsets.UTF_8));
    exchange.getResponseBody().flush();
    if (!exchange.getResponseHeaders().containsKey("open")) {
      exchange.close();
    }
  }

  @BeforeAll
  static void start() throws IOException {
    partner = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    partner.createContext("/", OutboundTest::answer);
    partner.start();
    String here = "hosts=127.0.0.1:" + partner.getAddress().getPort() + " max-wait=0 ";
    String properties =
        NO_SERVER
            + "ratelimit.store=redis\nratelimit.redis.key-prefix="
            + UUID.randomUUID()
            + "\n"
            + Site.rule(
                "plain", here + "paths=/plain/** exclude-paths=/plain/free methods=GET limit=2")
            + Site.rule("elsewhere", "hosts=127.0.0.1:1,*.partner.example limit=0")
            + Site.rule("posts", here + "methods=POST limit=0")
            + Site.rule(
                "shops",
                here
                    + "paths=/shops/{shop} key=path:shop limit=1 when=#request.getParameter('test')==null")
            + Site.rule(
                "tokens",
                here + "paths=/tokens limit=100 cost=10 actual-cost=#response.getHeader('tokens')")
            + Site.rule("errors", here + "paths=/errors limit=1 count=failures")
            + Site.rule(
                "streams", here + "paths=/streams limit=1 algorithm=concurrency store=memory")
            + Site.rule(
                "paced",
                "hosts=127.0.0.1 paths=/paced limit=20 burst=5 algorithm=leaky-bucket max-wait=50s store=memory")
            + Site.rule("patient", "hosts=127.0.0.1 paths=/patient limit=9 max-wait=50s");
    app = Site.open(properties);
    other = Site.open(properties);
  }

  @AfterAll
  static void stop() {
    app.close();
    other.close();
    partner.stop(0);
  }

  @BeforeEach
  void afresh() {
    Site.afresh(app);
    Site.afresh(other);
    received.set(0);
  }

  @ParameterizedTest
  @EnumSource
  void aRuleCoversItsHostsPathsAndMethods(Client client) {
    assertThat(client.get("/plain/a", "/plain/b", "/plain/c", "/plain/free", "/other"))
        .containsExactly(200, 200, 0, 200, 200);
    assertThat(received).hasValue(4);
    assertThat(client.get("/shops/a", "/shops/b", "/shops/a", "/shops/a?test=1"))
        .containsExactly(200, 200, 0, 200);
  }

  @ParameterizedTest
  @EnumSource
  void theResponseSettlesTheCharge(Client client) {
    assertThat(client.get("/errors", "/errors", "/errors?status=404", "/errors"))
        .containsExactly(200, 200, 404, 0);
    assertThat(client.get("/streams", "/streams?status=404", "/streams"))
        .containsExactly(200, 404, 200);
    client.get("/tokens?tokens=70");
    Poll.until("70 are charged", () -> Site.remaining(other, "tokens", null) == 30);
  }

  @ParameterizedTest
  @EnumSource
  void retryAfterPausesEveryInstance(Client client) {
    assertThat(client.get("/plain/a?status=429&Retry-After=30", "/plain/a"))
        .containsExactly(429, 0);
    RateLimiter limiter = other.bean(RateLimiter.class);
    Poll.until(
        "the other pauses", () -> limiter.peek("plain", null).retryAfter().toSeconds() == 30);
    app.bean(SettableClock.class).advance(Duration.ofSeconds(30));
    assertThat(client.get("/plain/a")).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      503 | 99999999999999999999999       | 900
      503 | Fri, 01 Jan 2100 00:00:00 GMT | 900
      429 | Sun, 06 Nov 1994 08:49:37 GMT | 0
      429 | soon                          | 0
      429 | -5                            | 0
      404 | 30                            | 0
      """)
  void aPauseIsCappedAndNeedsAReason(int status, String retryAfter, long seconds) {
    String query = "?status=" + status + "&Retry-After=" + retryAfter.replace(" ", "%20");
    assertThat(Client.WEB_CLIENT.get("/plain/a" + query)).isEqualTo(status);
    assertThat(app.bean(RateLimiter.class).peek("plain", null).retryAfter()).hasSeconds(seconds);
  }

  @Test
  void aWebClientWaitsOutAPauseWithoutAThread() {
    app.bean(RateLimiter.class).pause("patient", Duration.ofSeconds(20));
    Mono<String> call = web().get().uri(uri("/patient")).retrieve().bodyToMono(String.class);
    call.subscribe().dispose();
    CompletableFuture<String> waiting = call.toFuture();
    assertThat(received).hasValue(0);

    app.bean(SettableClock.class).advance(Duration.ofSeconds(20));
    assertThat(waiting.join()).isEqualTo("ok\n");
    assertThat(Site.remaining(app, "patient", null)).isEqualTo(8);
  }

  @Test
  void aCallThatSitsOutItsPaceMeetsAPauseThatBeganMeanwhile() {
    Client.WEB_CLIENT.get("/paced");
    CompletableFuture<String> held =
        web().get().uri(uri("/paced")).retrieve().bodyToMono(String.class).toFuture();
    app.bean(RateLimiter.class).pause("paced", Duration.ofMinutes(10));
    assertThatThrownBy(held::join).hasCauseInstanceOf(RateLimitExceededException.class);
    assertThat(received).hasValue(1);
  }

  @Test
  void aPermitIsHeldUntilTheBodyEnds() throws IOException {
    var first = new CompletableFuture<String>();
    Disposable stream =
        web()
            .get()
            .uri(uri("/streams?open=1"))
            .retrieve()
            .bodyToFlux(String.class)
            .subscribe(first::complete);
    first.join();
    assertThat(Client.REST_CLIENT.get("/streams")).isZero();
    stream.dispose();

    InputStream body =
        rest()
            .get()
            .uri(uri("/streams"))
            .exchange((request, response) -> response.getBody(), false);
    assertThat(Client.WEB_CLIENT.get("/streams")).isZero();
    assertThat(body.read()).isEqualTo('o');
    body.close();
    assertThat(Client.WEB_CLIENT.get("/streams")).isEqualTo(200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"key=client-id", "count=failed-logins", "when=#request.remoteUser!=null"})
  void whatOnlyACallerHasStopsStartUp(String setting) {
    assertThatThrownBy(
            () -> Site.open(NO_SERVER + Site.rule("partner", "hosts=127.0.0.1 limit=1 " + setting)))
        .hasStackTraceContaining("ratelimit.rules.partner." + setting.split("=", -1)[0]);
  }

  @Test
  void aRuleThatNoClientObeysIsReported(CapturedOutput output) {
    Site.open(NO_SERVER + Site.rule("idle", "hosts=127.0.0.1 limit=1")).close();
    assertThat(output).contains("'idle' has hosts, but no client");
  }
}
