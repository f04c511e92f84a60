/** Small helpers that several packages share. Not API. */
@NullMarked
package dev.ratelimit.internal;

import org.jspecify.annotations.NullMarked;
