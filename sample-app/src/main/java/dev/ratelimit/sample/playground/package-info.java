/** The home page's endpoints and an algorithm of the application's own. */
@NullMarked
package dev.ratelimit.sample.playground;

import org.jspecify.annotations.NullMarked;
