package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.engine.InboundRequest;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;

/**
 * Lets Micrometer's context propagation bring the request from the Reactor context to a method that
 * returns a plain value. Spring for GraphQL always does so.
 */
public final class CarriedRequestAccessor implements ThreadLocalAccessor<InboundRequest> {

  @Override
  public Object key() {
    return InboundRequest.class;
  }

  @Override
  public @Nullable InboundRequest getValue() {
    return CarriedRequest.get();
  }

  @Override
  public void setValue(InboundRequest request) {
    CarriedRequest.replace(request);
  }

  @Override
  public void setValue() {
    CarriedRequest.replace(null);
  }
}
