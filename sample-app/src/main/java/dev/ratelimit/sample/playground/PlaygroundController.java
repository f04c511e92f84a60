package dev.ratelimit.sample.playground;

import java.time.Duration;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PlaygroundController {

  private final long limit;
  private final Duration window;

  PlaygroundController(
      @Value("${playground.limit}") long limit, @Value("${playground.window}") Duration window) {
    this.limit = limit;
    this.window = window;
  }

  /** The page needs the server's time to aim at a window boundary. */
  @GetMapping("/playground")
  Map<String, Long> quota() {
    return Map.of(
        "limit", limit, "windowMillis", window.toMillis(), "now", System.currentTimeMillis());
  }

  /** Each algorithm's path has its rule in {@code playground.yaml}. */
  @GetMapping("/playground/*")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void admitted() {}
}
