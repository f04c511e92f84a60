/** Help for an application's own tests. */
@NullMarked
package dev.ratelimit.test;

import org.jspecify.annotations.NullMarked;
