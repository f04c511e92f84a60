package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.redis.connection.Driver;
import dev.ratelimit.internal.store.redis.connection.Link;
import dev.ratelimit.internal.store.redis.connection.LuaScript;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Runs scripts other than the deciding one, on a link that no request waits for. */
final class RedisScripts {

  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private final Driver driver;
  private volatile Link link;

  RedisScripts(Driver driver) {
    this.driver = driver;
    link = driver.newLink();
  }

  /**
   * Runs a script that returns a string. It never blocks, ends within two seconds, and is not sent
   * twice. The future completes on a thread of the client, which must not be held.
   *
   * @param keys at least one, and all in one hash slot
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  CompletableFuture<String> run(LuaScript script, List<String> keys, List<String> arguments) {
    Link used = link;
    return used.run(script, bytes(keys), bytes(arguments))
        .thenApply(reply -> new String(reply, StandardCharsets.UTF_8))
        .orTimeout(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS)
        .whenComplete(
            (reply, failure) -> {
              if (failure != null && replace(used)) {
                driver.findOwnerOf(ClusterSlotHashUtil.calculateSlot(bytes(keys)[0]));
              }
            });
  }

  private synchronized boolean replace(Link failed) {
    if (link != failed) {
      return false;
    }
    link = driver.newLink();
    failed.close();
    return true;
  }

  private static byte[][] bytes(List<String> texts) {
    return texts.stream().map(text -> text.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
  }
}
