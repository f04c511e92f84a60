/**
 * Runs Lua scripts on whatever Redis the application reaches, and knows nothing of rate limits. The
 * {@code Driver} hands out each {@code Link}, which sends a script to the {@code Node} that {@code
 * Primaries} names. A {@code Dialer} opens nodes as the application's own client would.
 */
@NullMarked
package dev.ratelimit.internal.store.redis.connection;

import org.jspecify.annotations.NullMarked;
