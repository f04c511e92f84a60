package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** An annotated handler that is reached after the request has left the filters. */
@Tag("every-server")
class LaterDispatchTest {

  @RegisterExtension
  static final Apps<String> apps = new Apps<>(rules -> Site.open(rules, Pages.class));

  private final RunningApp app =
      apps.afresh(
          rule("renders", "paths=/watched/** algorithm=concurrency limit=1")
              + rule("counted", "paths=/counted/** limit=100")
              + rule("failures", "paths=/ended/** limit=100 count=failures")
              + "spring.web.error.path=/oops\nserver.error.path=/oops");

  @RestController
  static class Pages {
    @Autowired RateLimiter limiter;

    @GetMapping("/*/async")
    void dispatch(HttpServletRequest request, @RequestParam("to") String path) {
      request.startAsync().dispatch(path);
    }

    @GetMapping("/*/failing")
    void fail(HttpServletResponse response) throws IOException {
      response.sendError(500);
    }

    @GetMapping("/forwarding")
    void forward(HttpServletRequest request, HttpServletResponse response)
        throws ServletException, IOException {
      request.getRequestDispatcher("/render").forward(request, response);
    }

    @RateLimited("renders")
    @GetMapping({"/render", "/oops"})
    String render() {
      return limiter.peek("renders", "127.0.0.1").remaining() + " free";
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/free/async?to=/render",
        "/free/async?to=/forwarding",
        "/counted/async?to=/render",
        "/watched/async?to=/render",
        "/free/failing",
        "/counted/failing",
        "/ended/failing"
      })
  void itHoldsAPermitWhileItRunsAndNoLonger(String path) {
    assertThat(app.get(path).body()).isEqualTo("0 free");
    Poll.until("the permit is back", () -> Site.remaining(app, "renders", "127.0.0.1") == 1);
  }
}
