/** The front for WebFlux and the reactive gateway. Nothing here may block an event loop. */
@NullMarked
package dev.ratelimit.internal.reactive;

import org.jspecify.annotations.NullMarked;
