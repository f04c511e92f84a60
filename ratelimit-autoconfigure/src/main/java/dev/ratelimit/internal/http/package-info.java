/** The HTTP side of limiting, free of any web framework. */
@NullMarked
package dev.ratelimit.internal.http;

import org.jspecify.annotations.NullMarked;
