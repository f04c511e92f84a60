package dev.ratelimit.store;

import static dev.ratelimit.algorithm.BuiltInAlgorithm.SLIDING_WINDOW_LOG;
import static dev.ratelimit.store.TestStores.command;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Quota;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What Redis reads and writes of an exact log of 100,000 entries, which is a megabyte. */
class LongLogTest extends AllStores {

  private static final int ENTRIES = 100_000;

  private static final String FILL =
      """
      local parts = { struct.pack('>I4', 0) }
      for i = 1, ARGV[2] do parts[i + 1] = struct.pack('>I6I4', ARGV[1] + i, i) end
      return redis.call('SET', KEYS[1], table.concat(parts), 'PX', 600000)
      """;

  /** Put before the algorithm's Lua, this counts the bytes of every value that it reads. */
  private static final String COUNT_READS =
      """
      local function call(...)
        local answer = redis.call(...)
        redis.call('INCRBY', 'long-log-bytes', type(answer) == 'string' and #answer or 0)
        return answer
      end
      """;

  @Test
  void aRequestTouchesOnlyASmallPartOfIt() {
    var counted = new LuaAlgorithm(COUNT_READS + SLIDING_WINDOW_LOG.lua());
    try (var log = TestStores.redis("long-log", clock, false, List.of(counted))) {
      Client client = Client.of(log.store(), counted, Quota.of(ENTRIES, ENTRIES));
      client.take(1);
      String key = log.keyNames().get(0);
      command("EVAL", FILL, "1", key, Long.toString(START), Integer.toString(ENTRIES));
      at(ENTRIES);
      command("DEL", "long-log-bytes");
      long wholeValueCommands = wholeValueCommands();

      assertThat(client.take(1).retryAfter()).hasMillis(1);
      assertThat(client.take(54_321).retryAfter()).hasMillis(54_321);
      for (int round = 0; round < 50; round++) {
        advance(1);
        Decision earlier = client.take(1);
        advance(1);
        assertThat(client.take(1).remaining()).isEqualTo(round);
        client.refund(1, earlier);
      }

      assertThat(wholeValueCommands()).isEqualTo(wholeValueCommands);
      long bytesRead = Long.parseLong(command("GETDEL", "long-log-bytes").get(0));
      assertThat(bytesRead / 152).as("bytes read for each request").isBetween(600L, 1500L);
    }
  }

  @Test
  void aLogThatHasGrownLongSharesEntriesAlikeInMemoryAndOnRedis() {
    Quota quota = Quota.of(16_400, 24 * 60 * MINUTE);
    Client inMemory = client(Kind.MEMORY, SLIDING_WINDOW_LOG, quota);
    Client onRedis = client(Kind.REDIS, SLIDING_WINDOW_LOG, quota);
    onRedis.take(1);
    String key = redis.keyNames().get(0);
    command("EVAL", FILL, "1", key, Long.toString(START), "15900");
    for (int request = 1; request <= 15_900; request++) {
      at(request);
      inMemory.take(1);
    }

    for (int request = 15_901; request <= 16_500; request++) {
      at(request);
      Decision decision = inMemory.take(1);
      assertThat(decision.allowed()).isEqualTo(request <= 16_400);
      assertThat(onRedis.take(1)).isEqualTo(decision);
    }
    // The 16,000th entry's slice of 5.4 s ends at 16,200 ms.
    assertThat(command("STRLEN", key)).containsExactly(Integer.toString(4 + 10 * 16_001));
    for (long cost : new long[] {15_999, 16_000, 16_199, 16_200}) {
      assertThat(onRedis.check(cost)).isEqualTo(inMemory.check(cost));
    }
  }

  private static long wholeValueCommands() {
    return command("INFO", "commandstats")
        .get(0)
        .lines()
        .filter(line -> line.matches("cmdstat_(get|mget|set):.*"))
        .mapToLong(line -> Long.parseLong(line.replaceAll(".*:calls=(\\d+),.*", "$1")))
        .sum();
  }
}
