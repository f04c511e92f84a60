package dev.ratelimit.internal.servlet;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Turns the annotation's exception into the same answer as the filter's. It stands ahead of MVC's
 * own resolvers, where a catch-all handler would make a 500 of it.
 */
public final class RefusalResolver implements HandlerExceptionResolver, Ordered {

  private final RefusalResponses refusals;
  private final LazyBean<HandlerExceptionResolver> ownHandlers;

  public RefusalResolver(RefusalResponses refusals, ApplicationContext context) {
    this.refusals = refusals;
    ownHandlers = new LazyBean<>(() -> new RateLimitExceptionHandlers(context));
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE + 1;
  }

  @Override
  public @Nullable ModelAndView resolveException(
      HttpServletRequest request,
      HttpServletResponse response,
      @Nullable Object handler,
      Exception exception) {
    LimitedServletRequest limited = LimitedServletRequest.of(request);
    if (limited != null) {
      // Whatever status a handler gives it, an exception is a failure.
      limited.brokeOff(exception, response);
    }
    RateLimitException refused = Refusals.causeOf(exception);
    if (refused == null || response.isCommitted()) {
      return null;
    }
    refusals.startOver(request, response, refused.refusal());
    ModelAndView handled = ownHandlers.get().resolveException(request, response, handler, refused);
    if (handled != null) {
      return handled;
    }
    try {
      refusals.writeBody(request, response, refused.refusal());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new ModelAndView();
  }
}
