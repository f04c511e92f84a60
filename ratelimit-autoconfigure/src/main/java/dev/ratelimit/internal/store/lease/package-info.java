/** Permits taken from the shared store in blocks and spent in this instance's memory. */
@NullMarked
package dev.ratelimit.internal.store.lease;

import org.jspecify.annotations.NullMarked;
