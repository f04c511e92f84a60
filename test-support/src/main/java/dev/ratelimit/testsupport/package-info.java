/** Real servers on loopback for tests and benchmarks. All of them end when the JVM does. */
@NullMarked
package dev.ratelimit.testsupport;

import org.jspecify.annotations.NullMarked;
