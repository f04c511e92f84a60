/** Overrides, bans and pauses: a table in each instance, kept in step through a shared journal. */
@NullMarked
package dev.ratelimit.internal.store.overrides;

import org.jspecify.annotations.NullMarked;
