/** The arithmetic of limiting. Each algorithm's Lua twin lies beside its class. */
@NullMarked
package dev.ratelimit.algorithm;

import org.jspecify.annotations.NullMarked;
