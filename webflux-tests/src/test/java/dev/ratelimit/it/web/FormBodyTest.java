package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A rule reads a parameter of a form, which on WebFlux can be subscribed to only once. */
class FormBodyTest {
  private static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};
  private static final String LARGE = "pad=" + "x".repeat(3 << 20);

  @RegisterExtension
  static final Apps<String> apps = new Apps<>(rules -> Site.open(rules, Handlers.class));

  private final RunningApp app =
      apps.afresh(
          rule("user", "paths=/raw,/parsed,/upload key=param:user limit=1")
              + rule("expression", "paths=/expression key=#request.getParameter('user') limit=9")
              + rule("named", "key=param:user limit=9")
              + rule("trial", "paths=/shadow key=param:user limit=9 mode=shadow")
              + rule("never", "paths=/never key=param:user limit=9 when=#request.method=='PUT'")
              + "ratelimit.exempt=203.0.113.7\nratelimit.trusted-proxies=127.0.0.1\n"
              + "spring.webflux.multipart.max-disk-usage-per-part=9MB");

  @RestController
  static class Handlers {
    @PostMapping({"/raw", "/free", "/expression", "/shadow", "/never"})
    Mono<String> raw(ServerHttpRequest request) {
      return DataBufferUtils.join(request.getBody())
          .map(
              buffer -> {
                String text = buffer.toString(UTF_8);
                DataBufferUtils.release(buffer);
                return text;
              });
    }

    @RateLimited("named")
    @PostMapping("/annotated")
    Mono<String> annotated(ServerHttpRequest request) {
      return raw(request);
    }

    @PostMapping("/upload")
    Mono<Integer> upload(@RequestPart FilePart file) {
      return file.content()
          .reduce(
              0,
              (sum, buffer) -> {
                int bytes = buffer.readableByteCount();
                DataBufferUtils.release(buffer);
                return sum + bytes;
              });
    }

    @PostMapping("/parsed")
    Mono<String> parsed(ServerWebExchange exchange) {
      return exchange.getFormData().map(form -> form.getFirst("a"));
    }
  }

  private HttpResponse<String> post(String path, String form) {
    return app.send("POST", path, form, FORM);
  }

  @Test
  void theHandlerGetsTheBytesAsTheyWereSent() {
    String form = "a=1%202&bad=%zz&us%65r=%61nn&b=x+y";
    assertThat(post("/raw", form).body()).isEqualTo(form);
    assertThat(post("/raw", "user=ann").statusCode()).isEqualTo(429);
    assertThat(post("/free", form).body()).isEqualTo(form);
  }

  @Test
  void webFluxStillParsesTheForm() {
    assertThat(post("/parsed", "user=ann&a=1%202").body()).isEqualTo("1 2");
    assertThat(Site.remaining(app, "user", "ann")).isZero();
  }

  @Test
  void aFormBeyondTheLimitArrivesWholeIfItsKeyWasFound() {
    assertThat(post("/raw", "user=ann&" + LARGE).body().equals("user=ann&" + LARGE)).isTrue();
    assertThat(post("/raw?user=bob", LARGE).body().equals(LARGE)).isTrue();
    assertThat(Site.remaining(app, "user", "ann")).isZero();
    assertThat(Site.remaining(app, "user", "bob")).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 3 << 20})
  void aFieldOfAnUploadGivesTheKeyAndTheFileArrivesWhole(int bytes) {
    String part = "--edge\r\nContent-Disposition: form-data; name=";
    String upload =
        part
            + "\"user\"\r\n\r\nann\r\n"
            + part
            + "\"file\"; filename=\"a\"\r\n\r\n"
            + "x".repeat(bytes)
            + "\r\n--edge--\r\n";
    String[] type = {"Content-Type", "multipart/form-data; boundary=edge"};
    assertThat(app.send("POST", "/upload", upload, type).body()).isEqualTo("" + bytes);
    assertThat(Site.remaining(app, "user", "ann")).isZero();
    assertThat(app.send("POST", "/upload", upload.replace("user", "other"), type).body())
        .isEqualTo("" + bytes);
    assertThat(Site.remaining(app, "user", "ip:127.0.0.1")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/raw", "/expression", "/annotated"})
  void paddingHidesNoKey(String path) {
    assertThat(post(path, "pad=" + "x".repeat(2 << 20) + "&user=ann").statusCode()).isEqualTo(413);
    assertThat(post(path, "a&".repeat(10_000) + "user=ann").statusCode()).isEqualTo(413);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/raw", "/expression", "/annotated"})
  void aValueInTheQueryCannotStandInForAnotherInTheForm(String path) {
    assertThat(post(path + "?user=other", "user=ann").statusCode()).isEqualTo(400);
    assertThat(post(path + "?user=ann", "user=ann").statusCode()).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({"/shadow, 203.0.113.1", "/never, 203.0.113.1", "/raw, 203.0.113.7"})
  void aRuleThatIsNotEnforcedTurnsNoFormAway(String path, String client) {
    String[] headers = {FORM[0], FORM[1], "X-Forwarded-For", client};
    String padded = "a&".repeat(10_000) + "user=ann";

    assertThat(app.send("POST", path + "?user=other", "user=ann", headers).body())
        .isEqualTo("user=ann");
    assertThat(app.send("POST", path, padded, headers).body()).isEqualTo(padded);
  }
}
