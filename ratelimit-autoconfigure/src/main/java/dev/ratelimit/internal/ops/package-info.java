/** Meters, through Micrometer where the application has it. No tag holds a key. */
@NullMarked
package dev.ratelimit.internal.ops;

import org.jspecify.annotations.NullMarked;
