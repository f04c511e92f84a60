package dev.ratelimit.test;

import dev.ratelimit.RateLimitClock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when told to. Declare it as a bean and it drives both stores. */
public final class SettableClock implements RateLimitClock {

  private final AtomicLong millis;

  /** Starts at the given time. */
  public SettableClock(Instant start) {
    millis = new AtomicLong(start.toEpochMilli());
  }

  /** Starts at the present time. */
  public SettableClock() {
    this(Instant.now());
  }

  @Override
  public long millis() {
    return millis.get();
  }

  /** Moves by the given time; a negative one moves back. */
  public void advance(Duration time) {
    millis.addAndGet(time.toMillis());
  }

  /** Moves to the given time. */
  public void set(Instant time) {
    millis.set(time.toEpochMilli());
  }
}
