package dev.ratelimit.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.TrustedProxies;
import dev.ratelimit.replay.log.LogOptions;
import dev.ratelimit.replay.log.Request;
import dev.ratelimit.replay.log.Timeline;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FiguresTest {

  @Test
  void worstBurstEqualsACountOfEveryWindow() {
    var random = new Random(7);
    for (int window = 1; window < 60; window++) {
      var burst = new SlidingBurst(window);
      List<Request> seen = new ArrayList<>();
      long expected = 0;
      for (long now = 0; now < 200; now += random.nextInt(4)) {
        String key = "k" + random.nextInt(3);
        long start = now - window;
        seen.add(new Request(now, key, false, Request.NO_STATUS, null));
        burst.add(key, now);
        expected =
            Math.max(
                expected,
                seen.stream().filter(r -> r.client().equals(key) && r.millis() > start).count());
        assertThat(burst.worst()).isEqualTo(expected);
      }
    }
  }

  @Test
  void distinctCountIsExactUpToItsCapacityAndThenSaysThatItEstimates() {
    var count = new DistinctCount();
    for (int i = 0; i < 200_000; i++) {
      count.add("client-" + i / 2);
    }
    assertThat(count).hasToString("100000");

    for (int i = 0; i < 500_000; i++) {
      count.add("client-" + i);
    }
    assertThat(count.toString()).startsWith("~");
    assertThat(Long.parseLong(count.toString().substring(1)))
        .isCloseTo(500_000, withinPercentage(1.5));
  }

  @Test
  void progressShowsTheShareReplayedEveryTwoSeconds(@TempDir Path dir) throws IOException {
    Path csv = Files.writeString(dir.resolve("trace.csv"), "60,a\n".repeat(4));
    var nanos = new AtomicLong();
    var shown = new StringWriter();

    try (var timeline =
        new Timeline(
            List.of(csv),
            new LogOptions(
                Map.of(), null, null, Set.of(), TrustedProxies.PRIVATE, ForwardedHeader.FORWARDED),
            10)) {
      var progress = new Progress(timeline, new PrintWriter(shown), nanos::get);
      for (int requests = 1; requests <= 4; requests++) {
        nanos.addAndGet(1_000_000_000);
        progress.reached(requests, timeline.next().millis());
      }
    }

    assertThat(shown.toString().lines())
        .containsExactly(
            "50%: 2 requests, at 1970-01-01T00:01:00Z",
            "100%: 4 requests, at 1970-01-01T00:01:00Z");
  }
}
