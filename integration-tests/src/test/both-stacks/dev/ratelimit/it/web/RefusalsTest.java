package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.quota;
import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Ports;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The forms that a refusal takes, and what an application can change in them. */
class RefusalsTest {

  private static final String RULES =
      rule("minute", "paths=/filter limit=1")
          + rule("burst", "paths=/filter limit=10 window=500ms");

  enum Variant {
    CATCH_ALL("ratelimit.headers=ietf", CatchAll.class, OwnCatchAll.class, OwnHandler.class),
    ADVISED("ratelimit.headers=x-ratelimit,ietf", CatchAll.class, OwnCatchAll.class, Advice.class),
    WRITER("ratelimit.headers=none", Stack.Writer.class),
    STORE_DOWN(
        "ratelimit.failure-policy=open\nratelimit.store=redis\nspring.data.redis.host=127.0.0.1\nspring.data.redis.port="
            + Ports.free()
            + "\n"
            + rule("local", "paths=/closed,/closed-user,/closed-annotation store=memory limit=9")
            + rule("closed", "paths=/closed failure-policy=closed limit=9")
            + rule("closed-user", "paths=/closed-user key=user-id failure-policy=closed limit=9"),
        Closed.class,
        CatchAll.class);

    private final String properties;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Class<?>[] classes;

    Variant(String properties, Class<?>... classes) {
      this.properties = properties;
      this.classes =
          Stream.concat(
                  Stream.of(Handlers.class, Stack.Builder.class, Stack.Reporting.class),
                  Stream.of(classes))
              .toArray(Class<?>[]::new);
    }
  }

  @RegisterExtension
  static final Apps<Variant> apps =
      new Apps<>(variant -> Site.open(RULES + variant.properties, variant.classes));

  @RestController
  static class Handlers {

    @RateLimited({"minute", "burst"})
    @GetMapping("/annotation")
    String annotation() {
      return "ok";
    }
  }

  @RestController
  static class Closed {
    @RateLimited("closed")
    @GetMapping("/closed-annotation")
    String closed() {
      return "ok";
    }
  }

  @RestControllerAdvice
  @Order(Integer.MIN_VALUE)
  static class CatchAll {
    @ExceptionHandler(Exception.class)
    ResponseEntity<String> anything() {
      return ResponseEntity.internalServerError().body("caught");
    }
  }

  @RestController
  static class OwnCatchAll {
    @RateLimited("minute")
    @GetMapping("/own-catch-all")
    String limited() {
      return "ok";
    }

    @ExceptionHandler
    ResponseEntity<String> anything(RuntimeException e) {
      return ResponseEntity.internalServerError().body(e.getMessage());
    }
  }

  @RestController
  static class OwnHandler {
    @RateLimited("minute")
    @GetMapping("/own-handler")
    String limited() {
      return "ok";
    }

    @ExceptionHandler(RateLimitException.class)
    ResponseEntity<String> refused() {
      return ResponseEntity.status(402).body("upgrade");
    }
  }

  @RestControllerAdvice
  static class Advice {
    @ExceptionHandler
    Map<String, Object> refused(RateLimitExceededException e) {
      return Map.of("over", e.refusal().rules());
    }
  }

  private static HttpResponse<String> secondAnswer(Variant variant, String path) {
    RunningApp app = apps.afresh(variant);
    assertThat(app.get(path).statusCode()).isEqualTo(200);
    return app.get(path);
  }

  @Tag("every-server")
  @ParameterizedTest
  @ValueSource(
      strings = {"/annotation", "/own-catch-all", "/half-written", "/wrapped", "/no-controller"})
  void theAnnotationAnswersLikeTheFilterDespiteCatchAllHandlers(String path) {
    HttpResponse<String> byFilter = secondAnswer(Variant.CATCH_ALL, "/filter");
    HttpResponse<String> refused = secondAnswer(Variant.CATCH_ALL, path);

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.body()).isEqualTo(byFilter.body());
    assertThat(withoutDate(refused)).isEqualTo(withoutDate(byFilter));
  }

  private static Map<String, List<String>> withoutDate(HttpResponse<?> response) {
    return java.net.http.HttpHeaders.of(
            response.headers().map(), (name, value) -> !name.equalsIgnoreCase("Date"))
        .map();
  }

  @Test
  void aControllersHandlerForTheLimitersExceptionIsHonoured() {
    HttpResponse<String> refused = secondAnswer(Variant.CATCH_ALL, "/own-handler");
    assertThat(refused.statusCode()).isEqualTo(402);
    assertThat(refused.body()).isEqualTo("upgrade");
    assertThat(refused.headers().allValues("Retry-After")).containsExactly("60");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/annotation", "/own-catch-all", "/half-written", "/wrapped"})
  void adviceForTheLimitersExceptionOutranksCatchAllHandlers(String path) {
    HttpResponse<String> refused = secondAnswer(Variant.ADVISED, path);
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.body()).isEqualTo("{\"over\":[\"minute\"]}");
    assertThat(quota(refused)).containsExactly("1", "0", "1800000061", "60");
    assertThat(refused.headers().allValues("RateLimit")).containsExactly("\"minute\";a=0;w=60");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/filter", "/annotation"})
  void ietfFieldsListEveryRuleAndThenTheRefusingOnes(String path) {
    RunningApp app = apps.afresh(Variant.CATCH_ALL);
    HttpResponse<String> admitted = app.get(path);
    assertThat(members(admitted, "RateLimit-Policy"))
        .containsExactlyInAnyOrder("\"minute\";q=1;w=60", "\"burst\";q=10");
    assertThat(members(admitted, "RateLimit"))
        .containsExactlyInAnyOrder("\"minute\";a=0;w=60", "\"burst\";a=9;w=1");
    assertThat(quota(admitted)).isEmpty();

    app.bean(SettableClock.class).advance(Duration.ofMillis(20_500));
    HttpResponse<String> refused = app.get(path);
    assertThat(members(refused, "RateLimit-Policy")).containsExactly("\"minute\";q=1;w=60");
    assertThat(members(refused, "RateLimit")).containsExactly("\"minute\";a=0;w=40");
    assertThat(quota(refused)).containsExactly("40");
  }

  private static String[] members(HttpResponse<?> response, String field) {
    assertThat(response.headers().allValues(field)).hasSize(1);
    return response.headers().allValues(field).get(0).split(", ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/filter", "/annotation", "/half-written"})
  void aWriterBeanReplacesTheBody(String path) {
    HttpResponse<String> refused = secondAnswer(Variant.WRITER, path);
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.body()).isEqualTo("Slow down: [minute]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/filter", "/annotation"})
  void withNoQuotaHeadersARefusalStillHasRetryAfter(String path) {
    RunningApp app = apps.afresh(Variant.WRITER);
    assertThat(app.get(path).headers().map().keySet())
        .noneMatch(name -> name.matches("(?i).*(ratelimit|retry).*"));
    HttpResponse<String> refused = app.get(path);
    assertThat(quota(refused)).containsExactly("60");
    assertThat(refused.headers().allValues("RateLimit")).isEmpty();
  }

  @Tag("every-server")
  @ParameterizedTest
  @ValueSource(strings = {"/closed", "/closed-user", "/closed-annotation"})
  void aClosedRuleAnswers503WithNoQuotaHeadersThoughAnotherRuleAdmitted(String path) {
    RunningApp app = apps.get(Variant.STORE_DOWN);
    HttpResponse<String> refused = app.get(path);

    assertThat(refused.statusCode()).isEqualTo(503);
    assertThat(quota(refused)).containsExactly("1");
    assertThat(refused.headers().allValues("Cache-Control")).containsExactly("no-store");
    assertThat(refused.headers().allValues("Content-Type"))
        .containsExactly("application/problem+json");
    assertThat(JsonPath.<Integer>read(refused.body(), "status")).isEqualTo(503);
    assertThat(Site.remaining(app, "local", "127.0.0.1")).isEqualTo(9);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/filter", "/annotation"})
  void openRulesAdmitWithNoQuotaHeadersWhileTheStoreIsDown(String path) {
    HttpResponse<String> admitted = apps.get(Variant.STORE_DOWN).get(path);
    assertThat(admitted.statusCode()).isEqualTo(200);
    assertThat(quota(admitted)).isEmpty();
  }
}
