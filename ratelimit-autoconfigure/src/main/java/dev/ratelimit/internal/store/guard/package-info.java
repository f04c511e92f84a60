/** What stands between the engine and any shared store. */
@NullMarked
package dev.ratelimit.internal.store.guard;

import org.jspecify.annotations.NullMarked;
