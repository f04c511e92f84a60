package dev.ratelimit.internal.store.lease;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.FIXED_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.TOKEN_BUCKET;
import static dev.ratelimit.internal.store.lease.LeaseSize.AUTO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.store.jdbc.SqlInstance;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.internal.store.redis.Instance;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What leases promise, under seeded traffic on a controlled clock. */
@Timeout(300)
class LeasePromisesTest {

  private static final int[] SHARES = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3};

  private static final SettableClock clock =
      new SettableClock(Instant.parse("2030-01-01T00:00:00Z"));
  private static final MemoryStore memory = new MemoryStore(clock, 1_000_000);

  @AfterAll
  static void stop() {
    memory.close();
  }

  /** A new key, at the start of a window. */
  private static Charge key(Algorithm algorithm, long limit, long window) {
    clock.set(Instant.ofEpochMilli((clock.millis() / window + 1) * window));
    return new Charge(
        Keyspace.of("rule", algorithm.toString(), algorithm, window),
        UUID.randomUUID().toString(),
        Quota.of(limit, window),
        1,
        true);
  }

  /** Bursts that leave blocks behind, slow spending of those, and floods that take what is free. */
  private static Fleet afterBursts(RateLimitStore store, LeaseSize size, long seed, int windows) {
    var random = new Random(seed);
    Charge key = key(SLIDING_WINDOW, 200, 5000);
    var fleet = new Fleet(4, size, store, clock);
    for (int window = 0; window < windows; window += 2) {
      long start = clock.millis();
      // Across the edge of a slice, so that the blocks' entry closes before they are spent.
      fleet.pass(157 - start % 157 + 130 + random.nextInt(15));
      for (int request = 0; request < 48; request++) {
        fleet.ask(request % 4, key.withCost(1 + random.nextInt(5) / 4));
        fleet.pass(request % 4 / 3);
      }
      long leasedAt = clock.millis();
      fleet.pass(random.nextInt(80));
      for (int request = 0; request < 12; request++) {
        fleet.ask(random.nextInt(4), key);
      }
      fleet.pass(leasedAt + 4980 - clock.millis());
      for (int request = 0; request < 300; request++) {
        fleet.ask(SHARES[random.nextInt(SHARES.length)], key);
        fleet.pass(random.nextInt(4) / 3);
      }
      fleet.pass(4900 + random.nextInt(600));
    }
    return fleet;
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "5", "1000"})
  void noSpanOfOneWindowSeesMoreThanTheLimit(String lease) {
    for (long seed = 0; seed < 40; seed++) {
      Fleet fleet = afterBursts(memory, LeaseSize.parse(lease), seed, 6);
      assertThat(fleet.mostAdmittedInAny(5000)).as("seed " + seed).isBetween(100L, 200L);
      assertThat(fleet.inBackground).isPositive();
    }
  }

  /** As an application's store with arithmetic of its own may. */
  @Test
  void aStoreThatRecordsBlocksWhenTheyAreTakenOvershootsByWhatWasHeld() {
    var ignoringLives =
        new RateLimitStore() {
          @Override
          public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
            Charge asked = charges.get(0);
            Quota quota = Quota.of(asked.quota().limit(), asked.quota().windowMillis());
            return memory.acquire(
                List.of(new Charge(asked.keyspace(), asked.key(), quota, asked.cost(), true)));
          }

          @Override
          public CompletableFuture<?> refund(Charge charge, long receipt) {
            return memory.refund(charge, receipt);
          }

          @Override
          public CompletableFuture<?> reset(Charge charge) {
            return memory.reset(charge);
          }

          @Override
          public void clear() {
            memory.clear();
          }
        };
    long most = 0;
    for (long seed = 0; seed < 5; seed++) {
      most = Math.max(most, afterBursts(ignoringLives, AUTO, seed, 6).mostAdmittedInAny(5000));
    }
    assertThat(most).isBetween(201L, 300L);
  }

  @Test
  void redisAndSqlAreAsStrictAndAdmitTheSame() {
    try (var redis =
            new Instance(
                clock,
                Instance.onSharedRedis(),
                "ratelimit.redis.timeout=30s",
                Instance.rule("any", 1));
        var sql = SqlInstance.started(SqlDatabase.POSTGRESQL, clock)) {
      Instant start = Instant.ofEpochMilli(clock.millis());
      for (LeaseSize size : List.of(AUTO, new LeaseSize(50))) {
        clock.set(start);
        Fleet expected = afterBursts(memory, size, 1, 4);
        for (RateLimitStore store : List.of(redis.storeOf("any"), sql.store())) {
          clock.set(start);
          Fleet fleet = afterBursts(store, size, 1, 4);
          assertThat(fleet.mostAdmittedInAny(5000)).isLessThanOrEqualTo(200);
          assertThat(List.of(fleet.admitted(), fleet.direct, fleet.inBackground))
              .containsExactly(expected.admitted(), expected.direct, expected.inBackground);
        }
      }
    }
  }

  /** Its bursts are just under half the limit and one window apart, so the store counts two. */
  @ParameterizedTest
  @EnumSource(names = {"SLIDING_WINDOW", "SLIDING_WINDOW_LOG", "FIXED_WINDOW", "TOKEN_BUCKET"})
  void aClientUnderHalfItsLimitIsNeverRefused(BuiltInAlgorithm algorithm) {
    for (long seed = 0; seed < 30; seed++) {
      var random = new Random(seed);
      int limit = 100 + random.nextInt(900);
      int instances = 1 + random.nextInt(seed % 2 == 0 ? 4 : 40);
      int perMilli = 1 + random.nextInt(40);
      Charge key = key(algorithm, limit, 2000);
      var fleet = new Fleet(instances, AUTO, memory, clock);
      Deque<Long> recent = new ArrayDeque<>();
      for (int millis = 0, at = 0; millis < 10_000; millis++, fleet.pass(1)) {
        recent.removeIf(time -> time <= clock.millis() - 2000);
        for (int i = 0; i < perMilli && 2 * (recent.size() + 1) < limit; i++) {
          at = random.nextInt(12) == 0 ? random.nextInt(instances) : at;
          assertThat(fleet.ask(at, key).allowed()).as("seed " + seed).isTrue();
          recent.add(clock.millis());
        }
      }
      assertThat(fleet.inBackground).isPositive();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "auto, SLIDING_WINDOW", "50, SLIDING_WINDOW",
    "auto, FIXED_WINDOW", "50, FIXED_WINDOW",
    "auto, TOKEN_BUCKET", "50, TOKEN_BUCKET"
  })
  void unevenLoadAtTwiceTheLimitAdmitsNearlyAllOfIt(String lease, BuiltInAlgorithm algorithm) {
    int seconds = 100;
    var random = new Random(7);
    Charge key = key(algorithm, 1000, 1000);
    var fleet = new Fleet(4, LeaseSize.parse(lease), memory, clock);
    for (int millis = 0; millis < 1000 * seconds; millis++, fleet.pass(1)) {
      for (int request = 0; request < 2; request++) {
        // The busiest instance changes, and leaves its blocks behind.
        fleet.ask((SHARES[random.nextInt(SHARES.length)] + millis / 700) % 4, key);
      }
    }
    long most = 1000L * seconds + (algorithm == TOKEN_BUCKET ? 1000 : 0);
    assertThat(fleet.admitted()).isBetween(most * 97 / 100, most);
    if (algorithm == SLIDING_WINDOW) {
      assertThat(fleet.mostAdmittedInAny(1000)).isLessThanOrEqualTo(1000);
    }
  }

  @Test
  void keysThatDoNotRepeatGetNoLeaseAndCauseNoCall() {
    Charge any = key(SLIDING_WINDOW, 1000, 60_000);
    var fleet = new Fleet(1, AUTO, memory, clock);
    for (int client = 0; client < 100_000; client++) {
      fleet.ask(0, new Charge(any.keyspace(), "once-" + client, any.quota(), 1, true));
      fleet.pass(client % 100 / 99);
      assertThat(fleet.leases()).isZero();
    }
    assertThat(fleet.inBackground).isZero();
  }

  @Test
  void fewRequestsOfZipfTrafficWaitForTheStore() {
    double[] shareUpTo = new double[100_000];
    Arrays.setAll(shareUpTo, rank -> (rank == 0 ? 0 : shareUpTo[rank - 1]) + 1.0 / (rank + 1));
    var random = new Random(3);
    Charge any = key(SLIDING_WINDOW, 1_000_000_000, 60_000);
    var fleet = new Fleet(1, AUTO, memory, clock);
    int perSecond = 150_000;
    for (int millis = 0; millis < 4000; millis++, fleet.pass(1)) {
      if (millis == 2000) {
        fleet.direct = fleet.inBackground = 0;
      }
      for (int request = 0; request < perSecond / 1000; request++) {
        int rank = Arrays.binarySearch(shareUpTo, random.nextDouble() * shareUpTo[99_999]);
        fleet.ask(0, new Charge(any.keyspace(), "zipf" + rank, any.quota(), 1, true));
      }
    }
    assertThat(fleet.direct).isLessThan(2 * perSecond * 25 / 100);
    assertThat(fleet.direct + fleet.inBackground).isLessThan(2 * perSecond * 35 / 100);

    fleet.pass(3000);
    assertThat(fleet.leases()).isZero();
  }

  @Test
  void noPermitCrossesTheEndOfAPeriod() {
    var day = new CalendarWindow(CalendarWindow.Period.DAY, ZoneId.of("Asia/Kathmandu"));
    for (Algorithm algorithm : List.of(day, FIXED_WINDOW)) {
      Charge key = key(algorithm, 1000, day.nominalMillis());
      long now = clock.millis();
      long end = algorithm.equals(day) ? day.endOfPeriodAt(now) : now + day.nominalMillis();
      clock.set(Instant.ofEpochMilli(end - 100));
      var fleet = new Fleet(1, AUTO, memory, clock);
      for (; clock.millis() < end; fleet.pass(1)) {
        assertThat(fleet.ask(0, key).resetMillis())
            .isBetween(end - clock.millis() - 1, end - clock.millis());
      }
      assertThat(fleet.direct).isLessThan(30);

      for (int request = 0; request < 1200; request++, fleet.pass(1)) {
        fleet.ask(0, key);
      }
      fleet.pass(1100);
      while (fleet.ask(0, key).allowed()) {
        fleet.pass(1);
      }
      assertThat(fleet.admitted()).isEqualTo(100 + 1000);
    }
  }
}
