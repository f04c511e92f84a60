package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.RefusalHandlerMethods;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/**
 * Runs only those exception handlers that the application wrote for the limiter's own exceptions.
 */
final class RateLimitExceptionHandlers extends ExceptionHandlerExceptionResolver {

  private RefusalHandlerMethods methods = new RefusalHandlerMethods(Map.of());

  /** Borrows the arguments, converters and advice of MVC's own resolver. */
  RateLimitExceptionHandlers(ApplicationContext context) {
    context
        .getBeanProvider(HandlerExceptionResolverComposite.class)
        .orderedStream()
        .flatMap(composite -> composite.getExceptionResolvers().stream())
        .filter(ExceptionHandlerExceptionResolver.class::isInstance)
        .map(ExceptionHandlerExceptionResolver.class::cast)
        .findFirst()
        .ifPresent(
            mvc -> {
              setArgumentResolvers(
                  Objects.requireNonNull(mvc.getArgumentResolvers()).getResolvers());
              setReturnValueHandlers(
                  Objects.requireNonNull(mvc.getReturnValueHandlers()).getHandlers());
              methods = new RefusalHandlerMethods(mvc.getExceptionHandlerAdviceCache());
            });
  }

  @Override
  protected boolean hasGlobalExceptionHandlers() {
    return true;
  }

  @Override
  protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
      @Nullable HandlerMethod handler, Exception exception, ServletWebRequest request) {
    HandlerMethod found = methods.find(handler, exception);
    return found == null ? null : new ServletInvocableHandlerMethod(found);
  }
}
