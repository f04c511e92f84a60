/** This limiter beside its peers. {@code Main} lists the parts. */
@NullMarked
package dev.ratelimit.bench;

import org.jspecify.annotations.NullMarked;
