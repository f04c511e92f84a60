package dev.ratelimit.it.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

class ClassPathTest extends OwnJvm {
  private static final String WEBFLUX =
      "(spring-web(flux)?|spring-boot-(webflux|reactor-netty|web-server|http-codec))-\\d.*|netty.*|reactor-(core|netty).*|reactive-streams.*";

  /** Calls itself and prints the answers. */
  @EnableAutoConfiguration
  @RestController
  static class FluxApp {
    @GetMapping("/")
    Mono<String> home() {
      return Mono.just("home");
    }

    public static void main(String[] arguments) throws IOException {
      try (var context = SpringApplication.run(FluxApp.class, arguments)) {
        var home =
            URI.create(
                "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
        for (int i = 0; i < 3; i++) {
          System.out.println(
              "status " + ((HttpURLConnection) home.toURL().openConnection()).getResponseCode());
        }
      }
    }
  }

  @Test
  void theStarterAndWebFluxWithNoServletApiAndNoSecurity() throws Exception {
    String output =
        run(
            FluxApp.class,
            STARTER + "|" + WEBFLUX,
            "--ratelimit.rules.api.paths=/**",
            "--ratelimit.rules.api.key=user-id",
            "--server.port=0",
            "--server.address=127.0.0.1");
    assertThat(output.lines().filter(line -> line.startsWith("status ")))
        .containsExactly("status 200", "status 200", "status 429");
  }
}
