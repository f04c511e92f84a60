package dev.ratelimit;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One key's own limit, as {@link RateLimiter#overrides} lists it.
 *
 * @param id stands for the key, which is not stored
 * @param limit permits per window; 0 is a ban, and {@link Long#MAX_VALUE} is unlimited
 * @param since when it was set
 * @param until when it ends, or null if it lasts until it is removed
 */
public record LimitOverride(String id, long limit, Instant since, @Nullable Instant until) {}
