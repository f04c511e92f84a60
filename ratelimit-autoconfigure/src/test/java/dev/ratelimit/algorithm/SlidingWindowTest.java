package dev.ratelimit.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ratelimit.internal.store.UsageBytes;
import java.util.ArrayDeque;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The default algorithm's bounds, judged by nothing but a list of what it admitted. */
class SlidingWindowTest {

  private record Admission(long time, long permits) {}

  @ParameterizedTest
  @CsvSource({"1, 1", "32, 1000", "33, 31", "33, 1000", "100, 60001", "1000000000, 31622400000"})
  void neverAdmitsTooMuchNorRefusesForTooLongInBoundedSpace(long limit, long window) {
    var random = new SplittableRandom(limit);
    var admitted = new ArrayDeque<Admission>();
    Quota quota = Quota.of(limit, window);
    Usage usage = BuiltInAlgorithm.SLIDING_WINDOW.newUsage();
    long lateness = limit <= 32 ? 0 : window / 32;
    long now = 1_800_000_000_000L;
    int refusals = 0;

    for (int request = 0; request < 4_000; request++) {
      now += random.nextLong(random.nextInt(200) == 0 ? window : window / 100 + 2);
      long cost = 1 + random.nextLong(1 + limit / 50);
      while (!admitted.isEmpty() && admitted.getFirst().time() <= now - 2 * window) {
        admitted.removeFirst();
      }
      if (usage.available(quota, now) >= cost) {
        usage.take(quota, now, cost);
        admitted.add(new Admission(now, cost));
        assertTrue(takenAfter(admitted, now - window) <= limit, "above the limit");
      } else {
        refusals++;
        assertTrue(takenAfter(admitted, now - window - lateness) + cost > limit, "back too late");
      }
      assertTrue(usage.extraBytes() <= 64 * 2 * Long.BYTES, "more than a ring of 64 entries");
    }
    assertThat(refusals).isBetween(200, 3_800);
  }

  @Test
  void theExactLogHoldsFiftyMillionADayInHalfAMegabyte() {
    long day = 86_400_000;
    Quota quota = Quota.of(50_000_000, day);
    Usage usage = BuiltInAlgorithm.SLIDING_WINDOW_LOG.newUsage();
    long[] admittedByDay = new long[3];
    for (long now = 0; now < 3 * day; now += 100) {
      if (usage.available(quota, now) >= 100) {
        usage.take(quota, now, 100);
        admittedByDay[(int) (now / day)] += 100;
      }
      assertTrue(usage.extraBytes() < 525_000, "more than a ring of 32,768 entries");
    }
    assertThat(admittedByDay).containsOnly(50_000_000);
    assertThat(UsageBytes.save(usage)).hasSizeLessThan(100_000);
  }

  private static long takenAfter(ArrayDeque<Admission> admitted, long time) {
    return admitted.stream().filter(a -> a.time() > time).mapToLong(Admission::permits).sum();
  }
}
