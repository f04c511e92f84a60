/**
 * The one limiter behind every front. The {@code Engine} opens a {@code CallReservation} for each
 * call. Its {@code Admission} puts the claims to the stores, a {@code Round} at a time, and ends in
 * a {@code Verdict}.
 */
@NullMarked
package dev.ratelimit.internal.engine;

import org.jspecify.annotations.NullMarked;
