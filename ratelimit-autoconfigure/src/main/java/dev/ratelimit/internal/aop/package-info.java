/**
 * The aspect behind {@link dev.ratelimit.RateLimited}, on plain Spring AOP.
 *
 * <p>At start-up {@code AnnotatedMethods} reads each annotated method into a {@code LimitedMethod}.
 * For each call, {@code RateLimitedInterceptor} opens a {@code LimitedCall} and has it admitted: on
 * the caller's thread, or by {@code Futures}, {@code Publishers}, {@code ListenerWaits} or {@code
 * WebFluxHandlers}. {@code Invocations} then runs the method or its fallback.
 */
@NullMarked
package dev.ratelimit.internal.aop;

import org.jspecify.annotations.NullMarked;
