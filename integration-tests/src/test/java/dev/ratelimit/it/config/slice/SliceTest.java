package dev.ratelimit.it.config.slice;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpHeaders;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;

/** A user's own slice test of an application that is configured for Redis. */
@WebMvcTest(
    properties = {
      "spring.security.user.name=ann",
      "spring.security.user.password=secret",
      "ratelimit.store=redis",
      "ratelimit.failure-policy=closed",
      "ratelimit.rules.api.paths=/orders",
      "ratelimit.rules.api.key=bean:tenant",
      "ratelimit.rules.tokens.paths=/chat",
      "ratelimit.rules.tokens.key=param:team",
      "ratelimit.rules.tokens.limit=10",
      "ratelimit.rules.tokens.cost=2",
      "ratelimit.rules.tokens.window=1m",
      "ratelimit.rules.api.limit=1",
      "ratelimit.rules.api.window=1m"
    })
@Import(SettableClock.class)
class SliceTest {

  private static final String ANN = "Basic " + HttpHeaders.encodeBasicAuth("ann", "secret", null);

  @Autowired MockMvc mvc;
  @Autowired SettableClock clock;

  /** Stands for the application's own use of the API; the filter and the aspect do without it. */
  @MockitoBean RateLimiter limiter;

  @Test
  void aHandlerSettlesItsReservation() throws Exception {
    mvc.perform(post("/chat").formField("team", "red")).andExpect(content().string("[red] has 3"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/orders", "/reports"})
  void limitsAsTheServerDoes(String path) throws Exception {
    mvc.perform(get(path).header("Authorization", ANN))
        .andExpectAll(status().isOk(), header().stringValues("X-RateLimit-Remaining", "0"));
    mvc.perform(get(path).header("Authorization", ANN))
        .andExpectAll(
            status().isTooManyRequests(),
            header().string("Retry-After", "60"),
            content().contentTypeCompatibleWith("application/problem+json"));
    clock.advance(Duration.ofMinutes(1));
    mvc.perform(get(path).header("Authorization", ANN)).andExpect(status().isOk());
  }
}
