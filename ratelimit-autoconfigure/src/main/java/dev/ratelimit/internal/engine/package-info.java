/**
 * The one limiter behind the API, the filter and the annotation. {@code Claim}s are decided
 * together in a {@code Round}, and a request's rounds are kept in its {@code Ledger}.
 */
@NullMarked
package dev.ratelimit.internal.engine;

import org.jspecify.annotations.NullMarked;
