/**
 * The Redis store. A {@code RedisSender} turns the requests that wait in a lane into one {@code
 * Call} of one {@code Script}, and sends it over a link of the {@code connection} package.
 */
@NullMarked
package dev.ratelimit.internal.store.redis;

import org.jspecify.annotations.NullMarked;
