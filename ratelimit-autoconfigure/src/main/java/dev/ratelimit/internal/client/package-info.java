/** Limits the application's own calls to other hosts, in Spring's HTTP clients. */
@NullMarked
package dev.ratelimit.internal.client;

import org.jspecify.annotations.NullMarked;
