/** Where usage is kept: the interface that every store implements. */
@NullMarked
package dev.ratelimit.store;

import org.jspecify.annotations.NullMarked;
