/** What operators see: meters, the actuator endpoint, and refusals in OpenAPI documents. */
@NullMarked
package dev.ratelimit.internal.ops;

import org.jspecify.annotations.NullMarked;
