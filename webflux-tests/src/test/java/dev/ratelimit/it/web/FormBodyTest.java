package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A rule reads a parameter of a form, which on WebFlux can be subscribed to only once. */
@Tag("every-server")
class FormBodyTest {
  private static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};
  private static final String LARGE = "pad=" + "x".repeat(3 << 20);

  @RegisterExtension
  static final Apps<String> apps = new Apps<>(rules -> Site.open(rules, Handlers.class));

  private final RunningApp app =
      apps.afresh(rule("user", "paths=/raw,/parsed key=param:user limit=1"));

  @RestController
  static class Handlers {
    @PostMapping({"/raw", "/free"})
    Mono<String> raw(ServerHttpRequest request) {
      return DataBufferUtils.join(request.getBody())
          .map(
              buffer -> {
                String text = buffer.toString(UTF_8);
                DataBufferUtils.release(buffer);
                return text;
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

  @Test
  void paddingHidesNoKey() {
    assertThat(post("/raw", "pad=" + "x".repeat(2 << 20) + "&user=ann").statusCode())
        .isEqualTo(413);
    assertThat(post("/raw", "a&".repeat(10_000) + "user=ann").statusCode()).isEqualTo(413);
  }

  @Test
  void aValueInTheQueryCannotStandInForAnotherInTheForm() {
    assertThat(post("/raw?user=other", "user=ann").statusCode()).isEqualTo(400);
    assertThat(post("/raw?user=ann", "user=ann").statusCode()).isEqualTo(200);
  }
}
