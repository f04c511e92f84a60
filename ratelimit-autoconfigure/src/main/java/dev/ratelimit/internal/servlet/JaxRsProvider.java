package dev.ratelimit.internal.servlet;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.ResourceInfo;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.ext.ExceptionMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;

/**
 * Makes a Jersey resource's annotation work as a controller's does: it shares the request's
 * reservation, and its refusal gets the same answer as the filter's.
 */
@SuppressWarnings("NullAway.Init") // Jersey injects the request's proxies
public final class JaxRsProvider
    implements ContainerRequestFilter, ExceptionMapper<RateLimitException> {

  private final Supplier<RefusalResponses> refusals;

  @Context private HttpServletRequest request;
  @Context private HttpServletResponse response;
  @Context private ResourceInfo resource;

  public JaxRsProvider(Supplier<RefusalResponses> refusals) {
    this.refusals = refusals;
  }

  @Override
  public void filter(ContainerRequestContext matched) {
    matched.setProperty(LimitedServletRequest.RESOURCE_METHOD, resource.getResourceMethod());
  }

  @Override
  public Response toResponse(RateLimitException thrown) {
    RateLimitException refused = Refusals.forCaller(thrown);
    try {
      refusals.get().replaceResponse(request, response, refused.refusal());
      // Or Jersey would send the container's error page in its place.
      response.flushBuffer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Response.status(response.getStatus()).build();
  }
}
