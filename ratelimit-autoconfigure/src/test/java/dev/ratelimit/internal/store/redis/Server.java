package dev.ratelimit.internal.store.redis;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.RespConnection;
import java.util.function.LongSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What a Redis server says of itself. */
final class Server {

  private Server() {}

  /** The number after the given text in {@code INFO}, or 0. */
  static long info(RedisProcess redis, String label) {
    return Pattern.compile(Pattern.quote(label) + "(\\d+)")
        .matcher(redis.command("INFO", "everything"))
        .results()
        .mapToLong((MatchResult found) -> Long.parseLong(found.group(1)))
        .findFirst()
        .orElse(0);
  }

  static long keys(RedisProcess redis) {
    return Long.parseLong(redis.command("DBSIZE"));
  }

  /** Waits until the server has taken so many more connections, which here are probes. */
  static void awaitConnections(RedisProcess redis, int count) {
    try (RespConnection connection = redis.connect()) {
      LongSupplier total =
          () ->
              Long.parseLong(
                  connection
                      .call("INFO", "stats")
                      .get(0)
                      .replaceAll("(?s).*total_connections_received:(\\d+).*", "$1"));
      long target = total.getAsLong() + count;
      Poll.until("the limiter has probed " + count + " times", () -> total.getAsLong() >= target);
    }
  }
}
