package dev.ratelimit.internal.store.redis;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.internal.store.redis.connection.Link;
import dev.ratelimit.internal.store.redis.connection.RedisErrors;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Sends batches to one shard and hands out the answers. It knows nothing of queues or outages. */
final class BatchRunner {

  private static final long MIN_TTL_WITH_OWN_CLOCK = TimeUnit.HOURS.toMillis(1);
  private static final long UNKNOWN = Long.MIN_VALUE;

  private final Script script;
  private final KeyNames names;
  private final ServerRestrictions restrictions;
  private final @Nullable RateLimitClock ownClock;
  private final long validMillis;

  /** Redis's clock less this JVM's monotonic one, as of the last reply. */
  private volatile long clockOffset = UNKNOWN;

  private final AtomicInteger answering = new AtomicInteger();

  BatchRunner(
      Script script, KeyNames names, ServerRestrictions restrictions, RedisSettings settings) {
    this.restrictions = restrictions;
    this.script = script;
    this.names = names;
    ownClock = settings.clock();
    // Generous, since a busy machine is slow to write. What runs too late is refunded.
    validMillis = 2 * settings.timeout().toMillis();
  }

  /**
   * True once the requests have their answers; false if Redis ran nothing and they can be sent
   * again. A call carries an expiry, so that what a frozen Redis reads on waking, or what a client
   * sends twice, is not charged after its callers have gone.
   *
   * @param onReply is told the time taken, before the slow work of waking the callers
   */
  CompletableFuture<Boolean> send(Link link, List<Request> requests, LongConsumer onReply) {
    long start = System.nanoTime();
    long offset = clockOffset;
    boolean withoutTime = restrictions.refusesTime();
    long expiry = offset == UNKNOWN ? Long.MAX_VALUE : start / 1_000_000 + offset + validMillis;
    long notAfter = withoutTime ? Call.WITHOUT_TIME : expiry;
    long sentAt = ownClock != null ? ownClock.millis() : System.currentTimeMillis();
    Call call =
        ownClock != null
            ? new Call(requests, script, names, notAfter, sentAt, MIN_TTL_WITH_OWN_CLOCK)
            : new Call(requests, script, names, notAfter, withoutTime ? sentAt : -1, 1);
    return link.run(script.lua(), call.keys, call.argument)
        .handle(
            (reply, failure) -> {
              long end = System.nanoTime();
              if (failure != null) {
                // A Cluster says so while a slot's keys are on two shards.
                if (RedisErrors.says(failure, "TRYAGAIN")) {
                  onReply.accept(end - start);
                  return false;
                }
                throw new CompletionException(failure);
              }
              clockOffset = withoutTime ? UNKNOWN : Call.redisTime(reply) - end / 1_000_000;
              onReply.accept(end - start);
              if (Call.cameTooLate(reply)) {
                return false;
              }
              answering.incrementAndGet();
              try {
                call.answer(reply);
              } finally {
                answering.decrementAndGet();
              }
              return true;
            });
  }

  /** Whether a reply is being handed out right now. */
  boolean isAnswering() {
    return answering.get() > 0;
  }
}
