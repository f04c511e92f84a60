package dev.ratelimit.sample.playground;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PlaygroundController {

  /** The page needs the server's time to aim at a window boundary. */
  record State(long limit, long windowMillis, long now, boolean storeUp) {}

  private final long limit;
  private final Duration window;
  private final MeterRegistry meters;

  PlaygroundController(
      @Value("${playground.limit}") long limit,
      @Value("${playground.window}") Duration window,
      MeterRegistry meters) {
    this.limit = limit;
    this.window = window;
    this.meters = meters;
  }

  @GetMapping("/playground")
  State state() {
    boolean storeUp =
        meters.find("ratelimit.store.up").gauges().stream().allMatch(up -> up.value() == 1);
    return new State(limit, window.toMillis(), System.currentTimeMillis(), storeUp);
  }

  /** Each algorithm's path has its rule in {@code playground.yaml}. */
  @GetMapping("/playground/*")
  ResponseEntity<Void> admitted() {
    return ResponseEntity.noContent()
        .header("X-Served", Long.toString(System.currentTimeMillis()))
        .build();
  }
}
