/**
 * The shared store. A {@code Request} joins its shard's {@code Lane}, which sends all that are
 * waiting as one {@code Call} of one {@code Script}, over a {@code Link} to a {@code Driver}.
 */
@NullMarked
package dev.ratelimit.internal.store.redis;

import org.jspecify.annotations.NullMarked;
