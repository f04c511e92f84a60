package dev.ratelimit.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/**
 * Marks a {@code @WebMvcTest} or {@code @WebFluxTest}, where memory stands in for a missing Redis
 * or database.
 */
@AutoConfiguration
public final class RateLimitSliceAutoConfiguration {}
