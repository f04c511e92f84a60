package dev.ratelimit.replay;

import dev.ratelimit.replay.log.Timeline;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.function.LongSupplier;

/** Says every two seconds how far a replay has come. */
final class Progress {

  private static final long INTERVAL_NANOS = Duration.ofSeconds(2).toNanos();

  private final Timeline timeline;
  private final PrintWriter out;
  private final LongSupplier nanoTime;
  private long shownAt;

  Progress(Timeline timeline, PrintWriter out, LongSupplier nanoTime) {
    this.timeline = timeline;
    this.out = out;
    this.nanoTime = nanoTime;
    shownAt = nanoTime.getAsLong();
  }

  void reached(long requests, long logMillis) {
    long now = nanoTime.getAsLong();
    if (now - shownAt >= INTERVAL_NANOS) {
      shownAt = now;
      long percent = timeline.percentDone();
      out.println(
          (percent < 0 ? "" : percent + "%: ")
              + requests
              + " requests, at "
              + Instant.ofEpochMilli(logMillis));
    }
  }
}
