/** The servlet front: the filter, the client's address, and the answers that a client sees. */
@NullMarked
package dev.ratelimit.internal.servlet;

import org.jspecify.annotations.NullMarked;
