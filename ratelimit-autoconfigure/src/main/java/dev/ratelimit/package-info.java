/** What an application calls, annotates with and implements. */
@NullMarked
package dev.ratelimit;

import org.jspecify.annotations.NullMarked;
