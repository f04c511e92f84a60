/** What the built-in stores share. */
@NullMarked
package dev.ratelimit.internal.store;

import org.jspecify.annotations.NullMarked;
