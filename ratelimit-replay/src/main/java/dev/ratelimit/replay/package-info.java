/** A command that replays recorded traffic through the real limiter, on the recording's clock. */
@NullMarked
package dev.ratelimit.replay;

import org.jspecify.annotations.NullMarked;
