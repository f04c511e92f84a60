package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.onSharedRedis;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class SharedCountingTest {

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void twoInstancesAdmitExactlyTheLimit(String client) {
    String[] properties = {
      onSharedRedis(), using(client), "ratelimit.redis.timeout=30s", rule("api", 1000)
    };
    try (var one = new Instance(properties);
        var two = new Instance(properties)) {
      var statuses = Load.run(64, 2000, call -> (call % 2 == 0 ? one : two).ask("api", "a"));

      assertThat(statuses).filteredOn(ALLOWED::equals).hasSize(1000);
      one.assertRedisDecidedEverything();
      two.assertRedisDecidedEverything();
    }
  }

  @Test
  void callsThatNobodyWaitsForKeepTheirOrder() {
    try (var app =
        new Instance(onSharedRedis(), "ratelimit.redis.timeout=30s", rule("api", 1_000_000))) {
      var decisions =
          Stream.generate(() -> app.limiter().tryAcquireAsync("api", "a")).limit(10_000).toList();
      app.limiter().resetAll();

      assertThat(decisions.stream().map(decision -> decision.join().remaining()))
          .isSortedAccordingTo(Comparator.reverseOrder());
      assertThat(app.limiter().peek("api", "a").remaining()).isEqualTo(1_000_000);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 12, 48})
  void aRefundIsNotOvertakenHoweverManyCall(int threads) {
    try (var app = new Instance(onSharedRedis(), "ratelimit.redis.timeout=30s", rule("one", 1))) {
      assertThat(
              Load.run(
                  threads,
                  threads,
                  key -> app.refusalsBetweenRefunds("one", "key" + key, 6000 / threads)))
          .containsOnly(0);
    }
  }

  @Test
  void resetAllSparesOtherApplications() {
    String redis = onSharedRedis();
    try (var one = new Instance(redis, rule("api", 1));
        var other = new Instance(redis + ":1", rule("api", 1))) {
      assertThat(List.of(one.ask("api", "a"), other.ask("api", "a"))).containsOnly(ALLOWED);
      assertThat(one.ask("api", "a")).isEqualTo(REFUSED);

      one.limiter().resetAll();

      assertThat(one.ask("api", "a")).isEqualTo(ALLOWED);
      assertThat(other.ask("api", "a")).isEqualTo(REFUSED);
    }
  }
}
