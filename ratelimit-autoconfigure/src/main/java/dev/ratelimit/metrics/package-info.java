/** Meters, through Micrometer where the application has it. No tag holds a key. */
@NullMarked
package dev.ratelimit.metrics;

import org.jspecify.annotations.NullMarked;
