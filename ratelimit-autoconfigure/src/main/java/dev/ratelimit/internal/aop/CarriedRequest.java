package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.engine.InboundRequest;
import org.jspecify.annotations.Nullable;

/** The request of a thread that no servlet container has bound one to, such as an event loop. */
final class CarriedRequest {

  private static final ThreadLocal<InboundRequest> CURRENT = new ThreadLocal<>();

  private CarriedRequest() {}

  static @Nullable InboundRequest get() {
    return CURRENT.get();
  }

  /** Returns the request that was there, for the caller to put back. */
  static @Nullable InboundRequest replace(@Nullable InboundRequest request) {
    InboundRequest before = CURRENT.get();
    CURRENT.set(request);
    return before;
  }
}
