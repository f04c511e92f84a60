package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.engine.Limiter;

/**
 * The limiter for the filter, the aspect and the endpoint. They keep working when a test replaces
 * the {@code RateLimiter} bean with a mock.
 */
record LimiterHolder(Limiter limiter) {}

