package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.RateLimitClock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How the SQL store behaves.
 *
 * @param table letters, digits and underscores, perhaps after a schema and a dot
 * @param keyPrefix keeps apart the applications that share a table
 * @param timeout the longest that a request waits for the database
 * @param localRefusals whether this instance repeats the database's refusals for up to a second
 * @param clock the time to decide at, or null for the database's own
 */
public record JdbcSettings(
    String table,
    String keyPrefix,
    Duration timeout,
    boolean localRefusals,
    @Nullable RateLimitClock clock) {}
