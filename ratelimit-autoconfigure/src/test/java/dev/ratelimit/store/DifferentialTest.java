package dev.ratelimit.store;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.CalendarWindow.Period;
import dev.ratelimit.algorithm.Quota;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** All stores and a naive model agree. {@code -Ddifferential.scale=50} runs 50 times the seeds. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DifferentialTest {

  private static final int SCALE = Integer.getInteger("differential.scale", 1);

  private final Comparison stores = new Comparison();

  /** The zones move their clocks at midnight, by half an hour, by one hour and not at all. */
  static List<Algorithm> algorithms() {
    List<Algorithm> all = new ArrayList<>(TestStores.BUILT_IN);
    all.add(new CalendarWindow(Period.DAY, ZoneId.of("America/Santiago")));
    all.add(new CalendarWindow(Period.WEEK, ZoneId.of("Australia/Lord_Howe")));
    all.add(new CalendarWindow(Period.MONTH, ZoneId.of("Europe/Berlin")));
    all.add(new CalendarWindow(Period.YEAR, ZoneId.of("Asia/Kathmandu")));
    return all;
  }

  @AfterAll
  void close() {
    stores.close();
  }

  @ParameterizedTest
  @MethodSource("algorithms")
  void anyTrafficGetsTheSameAnswers(Algorithm algorithm) {
    long singleCalls = -stores.singly.calls().get();
    long callsBesideLocalRefusals = -stores.refusingLocally.calls().get();

    forSeeds(algorithm.toString().hashCode(), 10, traffic -> anyTraffic(traffic, algorithm, 30, 3));

    singleCalls += stores.singly.calls().get();
    callsBesideLocalRefusals += stores.refusingLocally.calls().get();
    assertThat(callsBesideLocalRefusals)
        .isLessThan(singleCalls + (algorithm.holdsInFlight() ? 1 : 0));
  }

  @ParameterizedTest
  @MethodSource("algorithms")
  void aBatchEqualsTheSameRequestsSentSingly(Algorithm algorithm) {
    long singleCalls = -stores.singly.calls().get();
    long batchCalls = -stores.batched.calls().get();

    forSeeds(algorithm.toString().length(), 1, traffic -> anyTraffic(traffic, algorithm, 4, 100));

    singleCalls += stores.singly.calls().get();
    batchCalls += stores.batched.calls().get();
    assertThat(batchCalls).isPositive().isLessThan(singleCalls / 4);
  }

  private void anyTraffic(Traffic traffic, Algorithm algorithm, int moments, int perMoment) {
    long window = Traffic.windowOf(algorithm, traffic.anySize(Quota.MAX_WINDOW_MILLIS));
    Algorithm other = traffic.anyOf(algorithms());
    Charge key = traffic.anyKey("main", algorithm, window);
    Charge companion = traffic.anyKey("other", other, window);
    // Only memory is swept, so an expired key is compared with one that is still there. A clock
    // that then steps back would tell them apart.
    boolean stepsBack = traffic.oneIn(2);
    List<Charge> charges = List.of(key);
    Decision last = traffic.acquire(charges).get(0);
    for (int moment = 0; moment < moments; moment++) {
      for (long left = perMoment - traffic.upTo(2); left > 0; left--) {
        if (traffic.oneIn(5)) {
          traffic.refundAny();
        } else if (traffic.oneIn(60)) {
          stores.reset(key);
        } else if (traffic.oneIn(15)) {
          key = traffic.withOtherLimit(key);
        } else {
          if (last.allowed() || traffic.oneIn(2)) {
            charges = new ArrayList<>(List.of(traffic.withAnyCost(key)));
            if (traffic.oneIn(4)) {
              charges.add((int) traffic.upTo(1), traffic.withAnyCost(companion));
            }
          }
          last = traffic.acquire(charges).get(0);
        }
      }
      if (stepsBack && traffic.oneIn(6)) {
        traffic.advance(-traffic.anySize(2 * window));
      } else {
        traffic.advance(window, last);
      }
      if (!stepsBack) {
        stores.memory.sweep();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SLIDING_WINDOW", "SLIDING_WINDOW_LOG"})
  void aRunningTotalMayWrap(BuiltInAlgorithm algorithm) {
    forSeeds(
        0,
        1,
        traffic -> {
          long window = Quota.MAX_WINDOW_MILLIS - traffic.upTo(1000);
          Charge key = traffic.key("wrap", algorithm, Quota.of(Quota.MAX_PERMITS, window));
          long takenWithoutPause = 0;
          for (int i = 0; i < 400 && takenWithoutPause < 1L << 34; i++) {
            if (stores.model.modelOf(key).used(key.quota(), stores.now()) == 0) {
              takenWithoutPause = 0;
            }
            Charge charge = key.withCost(1 + traffic.upTo(Quota.MAX_PERMITS / 4));
            takenWithoutPause +=
                traffic.acquire(List.of(charge)).get(0).allowed() ? charge.cost() : 0;
            if (traffic.oneIn(8)) {
              traffic.refundAny();
            }
            traffic.advance(traffic.upTo(window / 5));
          }
          assertThat(takenWithoutPause).isGreaterThan(1L << 33);
        });
  }

  @Test
  void anExactLogMayBeManyPagesLong() {
    forSeeds(0, 1, this::longLog);
  }

  private void longLog(Traffic traffic) {
    long window = 1000 + traffic.upTo(500);
    long unit = traffic.oneIn(2) ? 1 : 1_000_000;
    Charge key = traffic.key("long", SLIDING_WINDOW_LOG, Quota.of(900 * unit, window));
    int longest = 0;
    for (int moment = 0; moment < 1200; moment++) {
      traffic.acquire(List.of(key.withCost(unit * (1 + traffic.upTo(2)))));
      if (traffic.oneIn(8)) {
        traffic.acquire(List.of(key.withCost(unit * traffic.anySize(900)).asCheck()));
      }
      if (moment > 400 && traffic.oneIn(150)) {
        long left = stores.model.modelOf(key).remaining(key.quota(), stores.now());
        traffic.acquire(List.of(key.forcing(left + unit * traffic.anySize(20))));
      }
      long refunds = moment > 500 && traffic.oneIn(150) ? 70 : traffic.oneIn(8) ? 1 : 0;
      for (; refunds > 0; refunds--) {
        traffic.refundAny();
        traffic.advance(traffic.oneIn(20) ? 1 : 0);
      }
      longest = Math.max(longest, stores.model.modelOf(key).entries());
      boolean jumps = moment > 500 && traffic.oneIn(200);
      traffic.advance(jumps ? traffic.upTo(window + 200) - 200 : 1 + traffic.upTo(3));
    }
    assertThat(longest).isGreaterThan(4 * 64);
  }

  private void forSeeds(long first, int count, Consumer<Traffic> test) {
    for (long seed = first; seed < first + (long) count * SCALE; seed++) {
      try {
        test.accept(new Traffic(stores, seed));
        stores.sendBatch();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
      }
    }
  }
}
