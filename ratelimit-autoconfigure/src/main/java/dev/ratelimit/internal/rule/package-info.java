/** Validated rules, and how a caller's key, limit and cost follow from them. */
@NullMarked
package dev.ratelimit.internal.rule;

import org.jspecify.annotations.NullMarked;
