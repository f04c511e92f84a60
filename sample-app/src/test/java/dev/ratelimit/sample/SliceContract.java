package dev.ratelimit.sample;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;

/**
 * The limits under {@code @WebMvcTest}, where memory stands in for Redis. The subclasses carry that
 * annotation, whose package differs between Boot 3 and 4.
 */
@ActiveProfiles("redis")
@Import({Users.class, SettableClock.class})
abstract class SliceContract {

  @Autowired private MockMvc mvc;
  @Autowired private RateLimiter limiter;
  @Autowired private SettableClock clock;

  @BeforeEach
  void forgetUsage() {
    limiter.resetAll();
  }

  @Test
  void limitsByPath() throws Exception {
    assertAdmits(50, get("/api/greeting"), Duration.ofSeconds(1));
  }

  @Test
  void limitsByAnnotation() throws Exception {
    assertAdmits(
        10, get("/reports").header("Authorization", Instance.basic("free")), Duration.ofHours(1));
  }

  private void assertAdmits(int limit, RequestBuilder request, Duration window) throws Exception {
    for (int i = 0; i < limit; i++) {
      mvc.perform(request).andExpect(status().isOk());
    }
    mvc.perform(request)
        .andExpect(status().isTooManyRequests())
        .andExpect(header().longValue("Retry-After", window.toSeconds()));
    clock.advance(window);
    mvc.perform(request).andExpect(status().isOk());
  }
}
