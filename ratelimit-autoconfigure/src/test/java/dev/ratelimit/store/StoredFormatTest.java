package dev.ratelimit.store;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW;
import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static dev.ratelimit.store.TestStores.command;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Names;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Format version 1, as docs/redis-format.md describes it. Deployed keys look like this, so add
 * literals here but never change one.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StoredFormatTest {

  /** 0x01a3185c5000, the start of a minute. */
  private static final long START = 1_800_000_000_000L;

  private static final String SET_HEX =
      "local bytes = ARGV[1]:gsub('..', function(h) return string.char(tonumber(h, 16)) end)"
          + " return redis.call('SET', KEYS[1], bytes, 'PX', ARGV[2])";
  private static final String GET_HEX =
      "return (redis.call('GET', KEYS[1]):gsub('.', function(c) return ('%02x'):format(c:byte()) end))";

  private final SettableClock clock = new SettableClock();
  private final TestStores.OnRedis redis =
      TestStores.redis("shop", clock, false, TestStores.BUILT_IN);

  @BeforeEach
  void startAfresh() {
    redis.store().clear();
    clock.set(Instant.ofEpochMilli(START));
  }

  @AfterAll
  void close() {
    redis.close();
  }

  private Client alice(BuiltInAlgorithm algorithm, long limit) {
    var keyspace = Keyspace.of("api", Names.canonical(algorithm.name()), algorithm, 60_000);
    return new Client(redis.store(), keyspace, "alice", Client.quota(limit, 60_000));
  }

  private static void set(String key, String hex) {
    command("EVAL", SET_HEX, "1", key, hex.replace(" ", ""), "60000");
  }

  private static String get(String key) {
    return command("EVAL", GET_HEX, "1", key).get(0);
  }

  /** At 10 a minute, 3 taken at the start, and then perhaps 2 more after some seconds. */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          SLIDING_WINDOW,         shop:1LtNO6t{9_n6hKBxND29}, ,   01a3185c5000 00000003,                                7, 60000
          SLIDING_WINDOW,         shop:1LtNO6t{9_n6hKBxND29}, 1,  00000000 01a3185c5000 00000003 01a3185c53e8 00000005, 5, 60000
          SLIDING_WINDOW_LOG,     shop:1al4gqD{9_n6hKBxND29}, ,   01a3185c5000 00000003,                                7, 60000
          SLIDING_WINDOW_LOG,     shop:1al4gqD{9_n6hKBxND29}, 1,  00000000 01a3185c5000 00000003 01a3185c53e8 00000005, 5, 60000
          SLIDING_WINDOW_COUNTER, shop:1fRrLLw{9_n6hKBxND29}, 60, 93 cf000001a3185e24c0 02 03,                          5, 90001
          FIXED_WINDOW,           shop:19N4YDj{9_n6hKBxND29}, 1,  92 cf000001a3185d3a60 05,                             5, 59000
          TOKEN_BUCKET,           shop:1miauLs{9_n6hKBxND29}, ,   01a3185c5000 0000000a 0003,                           7, 18000
          TOKEN_BUCKET,           shop:1miauLs{9_n6hKBxND29}, 1,  01a3185c53e8 0000000a 00000005 0000002710,            5, 29000
          LEAKY_BUCKET,           shop:1b1_AsJ{9_n6hKBxND29}, ,   01a3185c5000 0000000a 0003,                           7, 18000
          LEAKY_BUCKET,           shop:1b1_AsJ{9_n6hKBxND29}, 1,  01a3185c53e8 0000000a 00000005 0000002710,            5, 29000
          """)
  void isWrittenAndRead(
      BuiltInAlgorithm algorithm, String key, Long seconds, String hex, long left, long reset) {
    Client alice = alice(algorithm, 10);
    alice.take(3);
    if (seconds != null) {
      clock.advance(Duration.ofSeconds(seconds));
      alice.take(2);
    }
    assertThat(redis.keyNames()).containsExactly(key);
    assertThat(get(key)).isEqualTo(hex.replace(" ", ""));

    alice.reset();
    set(key, hex);
    Decision read = alice.check(1);
    assertThat(read.remaining()).isEqualTo(left);
    assertThat(read.resetMillis()).isEqualTo(reset);
  }

  /** At 10 a minute, 25 forced at the start. */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          SLIDING_WINDOW,         01a3185c5000 0000000a       b464656274 00000000000f 01a3185e24c0 0000000a, 180000
          SLIDING_WINDOW_LOG,     01a3185c5000 0000000a       b464656274 00000000000f 01a3185e24c0 0000000a, 180000
          SLIDING_WINDOW_COUNTER, 93 cf000001a3185d3a60 0a 00 b464656274 00000000000f 01a3185ef7b1 0000000a, 234001
          FIXED_WINDOW,           92 cf000001a3185d3a60 0a    b464656274 00000000000f 01a3185e24c0 0000000a, 180000
          TOKEN_BUCKET,           01a3185c5000 0000000a 0019,                                                150000
          """)
  void aDebtIsWrittenAndRead(BuiltInAlgorithm algorithm, String hex, long reset) {
    Client alice = alice(algorithm, 10);
    alice.force(25);
    String key = redis.keyNames().get(0);
    assertThat(get(key)).isEqualTo(hex.replace(" ", ""));

    alice.reset();
    set(key, hex);
    assertThat(alice.check(1).resetMillis()).isEqualTo(reset);
  }

  @Test
  void aCalendarQuotaIsTheEndOfItsPeriodAndItsCount() {
    var month = new CalendarWindow(CalendarWindow.Period.MONTH, ZoneId.of("Europe/Berlin"));
    var keyspace = Keyspace.of("api", month.name(), month, month.nominalMillis());
    var quota = Quota.of(Quota.MAX_CALENDAR_PERMITS, month.nominalMillis());
    new Client(redis.store(), keyspace, "alice", quota).take(Quota.MAX_CALENDAR_PERMITS - 1);

    assertThat(keyspace.id()).isEqualTo("api:month@Europe/Berlin:2592000000");
    assertThat(get(redis.keyNames().get(0))).isEqualTo("01a36dfa0980" + "038d7ea4c67fff");
  }

  @Test
  void permitsInFlightAreASortedSet() {
    Client alice = alice(BuiltInAlgorithm.CONCURRENCY, 10);
    long light = alice.take(1).receipt();
    clock.advance(Duration.ofSeconds(1));
    long heavy = alice.take(3).receipt();

    assertThat(command("ZRANGE", redis.keyNames().get(0), "0", "-1", "WITHSCORES"))
        .containsExactly(
            "+", "-2", heavy + "+", "-2", "" + light, "1800000060000", "" + heavy, "1800000061000");
  }

  @Test
  void aLogsTotalWraps() {
    set("shop:1LtNO6t{9_n6hKBxND29}", "fffffffe 01a3185c5000 00000001");
    assertThat(alice(SLIDING_WINDOW, 10).remaining()).isEqualTo(7);
  }

  @Test
  void aLongLogMayEndInBlankEntries() {
    set("shop:1al4gqD{9_n6hKBxND29}", logOf(70) + "00".repeat(3 * 10));
    Decision read = alice(SLIDING_WINDOW_LOG, 100).check(1);
    assertThat(read.remaining()).isEqualTo(30);
    assertThat(read.resetMillis()).isEqualTo(60_000);
  }

  /** One permit in each of the milliseconds up to the start. */
  private static String logOf(int entries) {
    return LongStream.rangeClosed(1, entries)
        .mapToObj(total -> "%012x%08x".formatted(START - entries + total, total))
        .collect(Collectors.joining("", "00000000", ""));
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "CONCURRENCY")
  void aKeyWithOneRequestTakesAtMost92Bytes(BuiltInAlgorithm algorithm) {
    alice(algorithm, 1000).take(1);
    long bytes = Long.parseLong(command("MEMORY", "USAGE", redis.keyNames().get(0)).get(0));
    System.out.println("Redis bytes for a key of " + algorithm + ": " + bytes);
    assertThat(bytes).isLessThanOrEqualTo(92);
  }

  @Test
  void theSlidingWindowKeepsAtMost33Entries() {
    Client alice = alice(SLIDING_WINDOW, Quota.MAX_PERMITS);
    long longest = 0;
    for (int request = 0; request < 200; request++) {
      clock.advance(Duration.ofMillis(701));
      alice.take(1);
      longest =
          Math.max(longest, Long.parseLong(command("STRLEN", "shop:1LtNO6t{9_n6hKBxND29}").get(0)));
    }
    assertThat(longest).isEqualTo(4 + 33 * 10);
  }
}
