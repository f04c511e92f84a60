/** The default store: this instance's heap, bounded. */
@NullMarked
package dev.ratelimit.internal.store.memory;

import org.jspecify.annotations.NullMarked;
