/** The aspect behind {@link dev.ratelimit.RateLimited}, on plain Spring AOP. */
@NullMarked
package dev.ratelimit.internal.aop;

import org.jspecify.annotations.NullMarked;
