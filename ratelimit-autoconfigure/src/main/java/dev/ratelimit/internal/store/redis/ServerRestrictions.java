package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.LuaFiles;
import dev.ratelimit.internal.store.redis.connection.Driver;
import dev.ratelimit.internal.store.redis.connection.Link;
import dev.ratelimit.internal.store.redis.connection.LuaScript;
import dev.ratelimit.internal.store.redis.connection.RedisErrors;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * What this Redis forbids. It is tried out at start-up and after every failure, before any request
 * is sent, so the limiter adapts by itself and Redis is not reported as up while real calls would
 * fail.
 */
final class ServerRestrictions {

  private static final Log log = LogFactory.getLog(ServerRestrictions.class);

  private static final LuaScript NOTHING = new LuaScript("return ''");
  private static final LuaScript REQUIREMENTS =
      new LuaScript(LuaFiles.read(ServerRestrictions.class, "requirements"));

  /** How Redis, Valkey and their proxies word a refusal that only a change of set-up can lift. */
  private static final Pattern FORBIDDEN =
      Pattern.compile(
          "(?i)NOPERM|no permissions|ACL failure|can't (run this command|access)|unknown \\w* ?command"
              + "|unsupported command|not allowed from script|(command|scripting).* disabled");

  private final Driver driver;
  private final KeyNames names;
  private volatile boolean refusedTwoSlots;
  private volatile boolean refusesTime;
  private volatile boolean refusesSortedSets;

  ServerRestrictions(Driver driver, KeyNames names) {
    this.driver = driver;
    this.names = names;
  }

  static boolean isForbidden(String error) {
    return FORBIDDEN.matcher(error).find();
  }

  /** Whether all keys of one call must lie in one hash slot. */
  boolean enforcesSlots() {
    return refusedTwoSlots || driver.isCluster();
  }

  /** Whether a script may not read Redis's clock. */
  boolean refusesTime() {
    return refusesTime;
  }

  /** Whether the commands are forbidden that only permits in flight need. */
  boolean refusesSortedSets() {
    return refusesSortedSets;
  }

  /** Tries the shard of a client's key. Fails if a command is forbidden that no call can spare. */
  CompletableFuture<?> tryOut(Link link, String clientKey) {
    return trySlots(link)
        .thenCompose(tried -> link.run(REQUIREMENTS, new byte[][] {names.scratchFor(clientKey)}))
        .thenApply(reply -> new String(reply, StandardCharsets.UTF_8).split("\n", 3))
        .thenAccept(errors -> learn(errors[0], errors[1], errors[2]));
  }

  private CompletableFuture<?> trySlots(Link link) {
    if (enforcesSlots()) {
      return CompletableFuture.completedFuture(true);
    }
    return link.run(NOTHING, names.scratchInTwoSlots())
        .exceptionallyCompose(
            failure -> {
              if (!RedisErrors.says(failure, "CROSSSLOT")) {
                return CompletableFuture.failedFuture(failure);
              }
              log.info("The rate limit store enforces hash slots, so each call keeps to one");
              refusedTwoSlots = true;
              return CompletableFuture.completedFuture(new byte[0]);
            });
  }

  /**
   * Notes what is forbidden. Temporary faults, such as a full Redis, are left for the probe to
   * report.
   */
  private void learn(String timeError, String sortedSetError, String stringError) {
    if (!timeError.isEmpty() && !refusesTime) {
      log.info("The rate limit store refuses TIME in scripts, so each instance's clock decides");
    }
    refusesTime = !timeError.isEmpty();
    if (isForbidden(sortedSetError) && !refusesSortedSets) {
      log.info("The rate limit store cannot serve concurrency rules: it refuses " + sortedSetError);
    }
    refusesSortedSets = isForbidden(sortedSetError);
    if (isForbidden(stringError)) {
      throw new IllegalStateException("Redis refuses " + stringError);
    }
  }
}
