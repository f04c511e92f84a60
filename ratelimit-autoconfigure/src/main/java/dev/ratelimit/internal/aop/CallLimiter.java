package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import org.jspecify.annotations.Nullable;

/**
 * What every {@link LimitedCall} needs.
 *
 * @param servletRequests finds the request of a servlet container's thread
 * @param hasServlets whether requests belong to such threads, and not to an event loop
 */
public record CallLimiter(
    LiveRules rules,
    Engine engine,
    Claims claims,
    InboundRequest.Finder servletRequests,
    boolean hasServlets,
    CallerThreads threads) {

  /** The request that this thread works for. */
  @Nullable InboundRequest currentRequest() {
    InboundRequest request = servletRequests.current();
    return request != null ? request : CarriedRequest.get();
  }
}
