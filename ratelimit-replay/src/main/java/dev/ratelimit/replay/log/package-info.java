/**
 * Reads logs. A {@code LineFormat} cuts a line into named values, a {@code Layout} says which of
 * them is which {@code Field}, and {@code RequestReader} makes a request of them. The {@code
 * Timeline} gives the requests of all files in order of time.
 */
@NullMarked
package dev.ratelimit.replay.log;

import org.jspecify.annotations.NullMarked;
