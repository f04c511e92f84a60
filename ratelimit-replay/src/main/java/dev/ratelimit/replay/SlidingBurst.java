package dev.ratelimit.replay;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** The most requests of one key within any span of one window. It holds only the latest window. */
final class SlidingBurst implements WorstBurst {

  private record Moment(long millis, Map<String, Long> byKey) {}

  private final long windowMillis;
  private final Deque<Moment> moments = new ArrayDeque<>();
  private final Map<String, Long> inWindow = new HashMap<>();
  private long worst;

  SlidingBurst(long windowMillis) {
    this.windowMillis = windowMillis;
  }

  /** Two requests exactly one window apart are in different windows. */
  @Override
  public void add(String key, long millis) {
    while (!moments.isEmpty() && moments.getFirst().millis() <= millis - windowMillis) {
      moments.removeFirst().byKey().forEach(this::forget);
    }
    if (moments.isEmpty() || moments.getLast().millis() != millis) {
      moments.addLast(new Moment(millis, new HashMap<>(2)));
    }
    moments.getLast().byKey().merge(key, 1L, Long::sum);
    worst = Math.max(worst, inWindow.merge(key, 1L, Long::sum));
  }

  private void forget(String key, long requests) {
    inWindow.computeIfPresent(key, (same, held) -> held == requests ? null : held - requests);
  }

  @Override
  public long worst() {
    return worst;
  }
}
