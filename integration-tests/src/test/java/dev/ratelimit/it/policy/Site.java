package dev.ratelimit.it.policy;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.it.policy.PaidApi.Customers;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Poll;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.provider.Arguments;
import org.springframework.http.HttpHeaders;

/** Instances of {@link PaidApi}, each started at first use and shared by all tests. */
enum Site {
  MEMORY("ratelimit.store=memory\nmanagement.endpoint.ratelimit.access=unrestricted"),
  REDIS("ratelimit.store=redis\nmanagement.endpoint.ratelimit.access=unrestricted"),
  /** A second instance on the same keys, with the endpoint's default access. */
  REDIS_TWIN("ratelimit.store=redis");

  static final String KEY_PREFIX = "policies-" + UUID.randomUUID();

  private final String settings;

  @SuppressWarnings("ImmutableEnumChecker")
  private RunningApp app;

  Site(String settings) {
    this.settings = settings;
  }

  /** Begins each test with nothing used. */
  static class Afresh implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
      stores().forEach(Site::afresh);
    }
  }

  static Stream<Site> stores() {
    return Stream.of(MEMORY, REDIS);
  }

  /** Each store with each way to a rule, which is also the first segment of its path. */
  static Stream<Arguments> storesAndWays() {
    return stores()
        .flatMap(site -> Stream.of("/filter", "/annotation").map(way -> Arguments.of(site, way)));
  }

  RunningApp app() {
    if (app == null) {
      app =
          new RunningApp(
              List.of(RunningApp.Secured.class, PaidApi.class),
              """
              spring.config.import=classpath:dev/ratelimit/it/policy/rules.yaml
              management.endpoints.web.exposure.include=ratelimit
              ratelimit.redis.timeout=30s
              ratelimit.redis.key-prefix=%s
              %s
              """
                  .formatted(KEY_PREFIX, settings));
    }
    return app;
  }

  Site afresh() {
    awaitIdle();
    bean(SettableClock.class).set(PaidApi.START);
    bean(Customers.class).plans.clear();
    bean(Customers.class).limits.clear();
    limiter().resetAll();
    return this;
  }

  <T> T bean(Class<T> type) {
    return app().bean(type);
  }

  RateLimiter limiter() {
    return bean(RateLimiter.class);
  }

  long remaining(String rule, String key) {
    return limiter().peek(rule, key).remaining();
  }

  void advance(Duration time) {
    bean(SettableClock.class).advance(time);
  }

  void awaitIdle() {
    Poll.until("no request is running", () -> bean(PaidApi.class).inFlight.get() == 0);
  }

  HttpResponse<String> get(String path, String... headers) {
    HttpResponse<String> response = app().get(path, headers);
    awaitIdle();
    return response;
  }

  /** How many of eight requests are not refused. */
  long admitted(String path, String... headers) {
    return IntStream.range(0, 8).filter(i -> get(path, headers).statusCode() != 429).count();
  }

  static String[] apiKey(String key) {
    return new String[] {"X-API-Key", key};
  }

  static String[] user(String name) {
    return basic(name, "right");
  }

  static String[] basic(String name, String password) {
    return new String[] {
      "Authorization", "Basic " + HttpHeaders.encodeBasicAuth(name, password, null)
    };
  }

  static String header(HttpResponse<?> response, String name) {
    return response.headers().firstValue(name).orElse(null);
  }
}
