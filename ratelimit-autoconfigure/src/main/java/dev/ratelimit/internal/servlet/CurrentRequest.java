package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.LimitedRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Finds the request that this thread is serving, also one that no rule's paths matched. */
public record CurrentRequest(HttpLimiter limiter) implements InboundRequest.Finder {

  @Override
  public @Nullable LimitedRequest current() {
    if (!(RequestContextHolder.getRequestAttributes()
        instanceof ServletRequestAttributes current)) {
      return null;
    }
    LimitedServletRequest limited;
    try {
      limited = LimitedServletRequest.of(current);
    } catch (IllegalStateException finished) {
      // A TaskDecorator has carried the attributes past the end of their request.
      return null;
    }
    if (limited == null) {
      limited = new LimitedServletRequest(limiter, current.getRequest());
      limited.attach();
    }
    limited.resume(current.getRequest(), current.getResponse());
    return limited;
  }
}
