/** The aspect behind {@link dev.ratelimit.RateLimited}, on plain Spring AOP. */
@NullMarked
package dev.ratelimit.aop;

import org.jspecify.annotations.NullMarked;
