package dev.ratelimit.store;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.FIXED_WINDOW;
import static dev.ratelimit.store.TestStores.command;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.test.SettableClock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Something else has written under one of the limiter's keys in Redis. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
class DamagedValueTest {

  private static final Quota QUOTA = Client.quota(3, 60_000);

  /** The texts have the lengths of real values. */
  private static final List<List<String>> DAMAGE =
      Stream.concat(
              Stream.of(1, 4, 10, 12, 13, 14, 19, 24, 31, 35, 1004, 1005)
                  .map(length -> List.of("SET", "x".repeat(length))),
              Stream.of(
                  List.of("LPUSH", "x"), List.of("HSET", "x", "y"), List.of("ZADD", "9e15", "x")))
          .toList();

  private final SettableClock clock = new SettableClock(Instant.parse("2026-01-01T00:00:00Z"));
  private final List<Algorithm> algorithms =
      Stream.concat(DifferentialTest.algorithms().stream(), Stream.of(new Cooldown())).toList();
  private final TestStores.OnRedis redis =
      TestStores.redis(UUID.randomUUID().toString(), clock, false, algorithms);

  List<Algorithm> algorithms() {
    return algorithms;
  }

  @BeforeEach
  void clear() {
    redis.store().clear();
  }

  @AfterAll
  void close() {
    redis.close();
  }

  private static void damage(String key, List<String> how) {
    List<String> words = new ArrayList<>(how);
    words.add(1, key);
    command("DEL", key);
    command(words.toArray(String[]::new));
  }

  @ParameterizedTest
  @MethodSource("algorithms")
  void theKeyStartsAfreshAndTheLogSaysSo(Algorithm algorithm, CapturedOutput log) {
    // A store logs only so many keys a minute.
    try (var own = TestStores.redis(redis.prefix(), clock, false, algorithms)) {
      for (List<String> how : DAMAGE) {
        own.store().clear();
        Client client = Client.of(own.store(), algorithm, QUOTA);
        client.take(1);
        String key = redis.keyNames().get(0);
        damage(key, how);

        assertThat(client.takeAll()).as(how.toString()).isEqualTo(3);
        assertThat(Long.parseLong(command("PTTL", key).get(0))).isPositive();
        assertThat(log).as(how.toString()).contains(key + " held a damaged value");
      }
    }
  }

  @ParameterizedTest
  @MethodSource("algorithms")
  void theRequestStaysAllOrNothing(Algorithm algorithm) {
    Client damaged = Client.of(redis.store(), algorithm, QUOTA);
    Decision admission = damaged.take(1);
    String key = redis.keyNames().get(0);
    Client sound = Client.of(redis.store(), FIXED_WINDOW, QUOTA);
    sound.take(1);

    damage(key, List.of("SET", "not a state"));
    assertThat(redis.store().acquire(List.of(sound.charge(1), damaged.charge(1))).join())
        .extracting(Decision::remaining)
        .containsExactly(1L, 2L);

    damage(key, List.of("SET", "not a state"));
    assertThat(redis.store().acquire(List.of(sound.charge(2), damaged.charge(1))).join())
        .extracting(Decision::remaining)
        .containsExactly(1L, 3L);

    damage(key, List.of("SET", "not a state"));
    damaged.refund(1, admission);
    assertThat(command("EXISTS", key)).containsExactly("0");
  }

  @Test
  void aFaultyAlgorithmIsNotTakenForDamage() {
    var faulty = new LuaAlgorithm("return { available = function() error('cannot count') end }");
    Client sound = Client.of(redis.store(), algorithms.get(algorithms.size() - 1), QUOTA);
    sound.take(2);
    try (var other =
        TestStores.redis(redis.prefix(), clock, false, List.of(FIXED_WINDOW, faulty))) {
      var charge =
          new Charge(new Keyspace(sound.keyspace().id(), faulty), sound.key(), QUOTA, 1, true);
      assertThat(other.store().acquire(List.of(charge)).handle((answer, failure) -> failure).join())
          .hasMessageContaining("cannot count");
      assertThat(sound.remaining()).isOne();
    }
  }
}
