package dev.ratelimit.internal.store.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LastingRefusalsTest {

  private static final int CAPACITY = 5_000;
  private static final int FLOOD = 50_000;
  private static final Duration SHORT = Duration.ofMinutes(5);
  private static final Duration LONG = Duration.ofDays(1);

  private final SettableClock clock = new SettableClock();
  private final LastingRefusals refusals = new LastingRefusals(clock, CAPACITY);

  private static Charge charge(String rule, int key) {
    var keyspace = new Keyspace(rule, BuiltInAlgorithm.SLIDING_WINDOW);
    return new Charge(keyspace, "key" + key, Quota.of(5, LONG.toMillis()), 1, true);
  }

  private void refuse(String rule, int keys, Duration wait) {
    long millis = wait.toMillis();
    var refusal = new Decision(Decision.Status.REFUSED, 5, 0, millis, millis, clock.millis(), 0);
    for (int key = 0; key < keys; key++) {
      refusals.remember(charge(rule, key), refusal, clock.millis());
    }
  }

  private long kept(String rule, int keys) {
    return IntStream.range(0, keys).filter(key -> refusals.find(charge(rule, key)) != null).count();
  }

  @Test
  void noFloodPushesARefusalOutOrOutgrowsTheCapacity() {
    refuse("login", 200, SHORT);
    refuse("api", FLOOD, LONG);
    refuse("login", FLOOD, SHORT);

    assertThat(kept("login", 200)).isEqualTo(200);
    assertThat(kept("api", FLOOD)).isEqualTo(CAPACITY - 200);
    assertThat(kept("login", FLOOD)).isEqualTo(LastingRefusals.KEYS_OF_EVERY_RULE);
  }

  @Test
  void refusalsThatRunOutMakeRoom() {
    refuse("login", FLOOD, SHORT);
    clock.advance(SHORT);
    assertThat(kept("login", FLOOD)).isZero();

    refusals.sweep();
    refuse("api", FLOOD, LONG);
    assertThat(kept("api", FLOOD)).isEqualTo(CAPACITY);
  }
}
