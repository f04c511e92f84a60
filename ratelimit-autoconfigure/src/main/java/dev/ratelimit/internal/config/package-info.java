/** Reads the settings and the rules from all property sources. */
@NullMarked
package dev.ratelimit.internal.config;

import org.jspecify.annotations.NullMarked;
