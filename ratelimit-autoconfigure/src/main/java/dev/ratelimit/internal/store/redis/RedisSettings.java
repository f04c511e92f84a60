package dev.ratelimit.internal.store.redis;

import dev.ratelimit.RateLimitClock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How the Redis store behaves.
 *
 * @param keyPrefix starts every key; free of braces and wildcards
 * @param partitions how many hash slots hold all keys, or null for a slot for each client
 * @param timeout the longest that a request waits for Redis
 * @param localRefusals whether this instance repeats Redis's refusals for up to a second
 * @param clock the time to decide at, or null for Redis's own
 */
public record RedisSettings(
    String keyPrefix,
    @Nullable Integer partitions,
    Duration timeout,
    boolean localRefusals,
    @Nullable RateLimitClock clock) {}
