package dev.ratelimit.algorithm;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.CONCURRENCY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.store.AllStores;
import dev.ratelimit.store.Client;
import dev.ratelimit.store.TestStores;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class InFlightTest extends AllStores {

  private static final Quota THREE = Quota.of(3, 30_000);

  @ParameterizedTest
  @EnumSource
  void aRepeatedReleaseNeverFreesAnothersPermit(Kind kind) {
    Client client = client(kind, CONCURRENCY, THREE);
    Decision first = client.take(1);
    client.refund(1, first);
    assertThat(client.takeAll()).isEqualTo(3);
    client.refund(1, first);
    assertThat(client.remaining()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void aRenewedPermitOutlivesTheOthersAndKeepsItsReceipt(Kind kind) {
    Client client = client(kind, CONCURRENCY, THREE);
    assertThat(client.store().renews()).isTrue();
    Decision live = client.take(2);
    client.take(1);
    for (int renewal = 0; renewal < 5; renewal++) {
      advance(29_999);
      client.renew(live);
    }
    assertThat(client.remaining()).isOne();
    assertThat(client.take(2).retryAfter()).hasSeconds(30);
    client.refund(2, live);
    assertThat(client.remaining()).isEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource
  void renewingBringsBackAPermitThatHasLapsed(Kind kind) {
    Client client = client(kind, CONCURRENCY, THREE);
    Decision lapsed = client.take(1);
    at(30_000);
    assertThat(client.remaining()).isEqualTo(3);
    client.renew(lapsed);
    client.renew(lapsed);
    assertThat(client.remaining()).isEqualTo(2);
    client.refund(1, lapsed);
    assertThat(client.remaining()).isEqualTo(3);
  }

  @Test
  void aReleaseOnOneInstanceIsSeenAtOnceOnAnother() {
    try (var other = TestStores.redis(redis.prefix(), clock, true, TestStores.BUILT_IN)) {
      Client here = client(Kind.REDIS, CONCURRENCY, THREE);
      var there = new Client(other.store(), here.keyspace(), here.key(), THREE);
      Decision all = here.take(3);
      assertThat(there.take(1).allowed()).isFalse();
      here.refund(3, all);
      assertThat(there.take(1).allowed()).isTrue();
    }
  }

  @Test
  void redisRunsTheSameFewCommandsAtAnyLimit() {
    assertThat(commandsForOneTurn(10_000)).isEqualTo(commandsForOneTurn(3)).isLessThan(45);
  }

  /** An admission, a refusal, a renewal and a release, with all other permits in flight. */
  private long commandsForOneTurn(int limit) {
    Client client = client(Kind.REDIS, CONCURRENCY, Quota.of(limit, 30_000));
    for (int left = limit - 1; left > 0; left -= 500) {
      Stream.generate(() -> client.store().acquire(List.of(client.charge(1))))
          .limit(Math.min(left, 500))
          .toList()
          .forEach(CompletableFuture::join);
    }
    long before = sortedSetCommands();
    Decision last = client.take(1);
    assertThat(last.allowed()).isTrue();
    assertThat(client.take(1).allowed()).isFalse();
    client.renew(last);
    client.refund(1, last);
    return sortedSetCommands() - before;
  }

  private static long sortedSetCommands() {
    return TestStores.command("INFO", "commandstats")
        .get(0)
        .lines()
        .filter(line -> line.startsWith("cmdstat_z"))
        .mapToLong(line -> Long.parseLong(line.replaceAll(".*:calls=(\\d+),.*", "$1")))
        .sum();
  }

  @Test
  void aKeyHoldsAtMost100000Admissions() {
    Quota huge = Quota.of(Quota.MAX_PERMITS, 30_000);
    Client inMemory = client(Kind.MEMORY, CONCURRENCY, huge);
    assertThat(inMemory.takeAll()).isEqualTo(100_000);

    redis.store().clear();
    Client onRedis = client(Kind.REDIS, CONCURRENCY, huge);
    onRedis.take(1);
    String fill = "for i = 2, 99999 do redis.call('ZADD', KEYS[1], ARGV[1], i) end return 'OK'";
    TestStores.command("EVAL", fill, "1", redis.keyNames().get(0), "" + (START + 30_000));
    assertThat(onRedis.takeAll()).isOne();

    for (Client client : List.of(inMemory, onRedis)) {
      assertThat(client.take(1).retryAfter()).hasSeconds(30);
    }
  }
}
