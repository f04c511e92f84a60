/** A small paid API. Its limits are in {@code application.yaml}. */
@NullMarked
package dev.ratelimit.sample;

import org.jspecify.annotations.NullMarked;
