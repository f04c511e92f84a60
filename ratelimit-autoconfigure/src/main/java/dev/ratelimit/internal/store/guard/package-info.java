/**
 * What stands between the engine and any shared store: the deadline, skipping while down, overload,
 * remembered refusals and leases. Start at {@link GuardedStore}; a store plugs in as a {@link
 * SharedStore}.
 */
@NullMarked
package dev.ratelimit.internal.store.guard;

import org.jspecify.annotations.NullMarked;
