package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.rule.StoreType;
import dev.ratelimit.internal.store.guard.SharedStore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens one kind of shared store. There is such a bean only where its client library is present.
 *
 * @param open is called once a rule or the default asks for the store; it gives null if the
 *     application has nothing to connect with
 */
record StoreOpener(StoreType type, Supplier<@Nullable SharedStore> open) {}
