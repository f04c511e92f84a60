package dev.ratelimit.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/**
 * Marks a {@code @WebMvcTest} or {@code @WebFluxTest}, which has no Redis: there, memory stands in
 * for it.
 */
@AutoConfiguration
public final class RateLimitSliceAutoConfiguration {}
