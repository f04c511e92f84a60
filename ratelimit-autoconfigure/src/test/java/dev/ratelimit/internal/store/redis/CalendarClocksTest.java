package dev.ratelimit.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.CalendarWindow.Period;
import dev.ratelimit.algorithm.Quota;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Redis's clock picks the period, from boundaries that an instance with another clock sends. */
class CalendarClocksTest {

  @ParameterizedTest
  @EnumSource
  void theBoundariesHoldRedissPeriodThoughTheClocksAreAPeriodApart(Period period) {
    var calendar = new CalendarWindow(period, ZoneId.of("Europe/Berlin"));
    long length = calendar.nominalMillis();
    var terms = new Terms(calendar, ScriptOperation.TAKE, Quota.of(5, length), 1, 0);
    var script = new Script(List.of());
    long start = Instant.parse("2027-12-01T00:00:00Z").toEpochMilli();

    for (int step = 0; step < 2000; step++) {
      long instanceTime = start + step * Duration.ofHours(7).toMillis();
      ByteBuffer sent = ByteBuffer.allocate(terms.bytes());
      terms.write(sent, script, instanceTime);
      List<Long> boundaries =
          IntStream.of(6, 5, 4, 3, 2, 1)
              .mapToObj(fromEnd -> (long) sent.getDouble(sent.limit() - fromEnd * Double.BYTES))
              .toList();

      for (long redisTime : new long[] {instanceTime - length, instanceTime + length}) {
        assertThat(boundaries.get(0)).isLessThanOrEqualTo(redisTime);
        assertThat(boundaries).isSorted().contains(calendar.endOfPeriodAt(redisTime));
      }
    }
  }
}
