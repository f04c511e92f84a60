package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class RetryingClientTest {

  @RestController
  static class Hello {
    @GetMapping("/")
    String hello() {
      return "ok";
    }
  }

  /** Left to itself the client retries once, after a second, which would be too soon. */
  @Test
  void apacheHttpClientSucceedsByObeyingRetryAfter() throws IOException {
    List<Integer> answers = new ArrayList<>();
    try (var app =
            new RunningApp(
                List.of(RunningApp.Open.class, Hello.class),
                Site.rule("api", "paths=/** limit=1 window=3s"));
        CloseableHttpClient client =
            HttpClients.custom()
                .addResponseInterceptorLast(
                    (response, entity, context) -> answers.add(response.getCode()))
                .build()) {
      var request = new HttpGet("http://127.0.0.1:" + app.port() + "/");
      client.execute(request, new BasicHttpClientResponseHandler());
      answers.clear();
      // Client and server are warm now, so the next request follows this permit closely.
      RateLimiter limiter = app.bean(RateLimiter.class);
      limiter.resetAll();
      limiter.tryAcquire("api", "127.0.0.1");

      assertThat(client.execute(request, new BasicHttpClientResponseHandler())).isEqualTo("ok");
    }
    assertThat(answers).containsExactly(429, 200);
  }
}
