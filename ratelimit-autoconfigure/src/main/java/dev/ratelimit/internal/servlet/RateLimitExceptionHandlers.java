package dev.ratelimit.internal.servlet;

import dev.ratelimit.RateLimitException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/**
 * Runs only those exception handlers that the application wrote for the limiter's own exceptions.
 */
final class RateLimitExceptionHandlers extends ExceptionHandlerExceptionResolver {

  private final Map<Class<?>, ExceptionHandlerMethodResolver> controllers =
      new ConcurrentHashMap<>();
  private Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice = Map.of();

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
              advice = mvc.getExceptionHandlerAdviceCache();
            });
  }

  @Override
  protected boolean hasGlobalExceptionHandlers() {
    return true;
  }

  @Override
  protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
      @Nullable HandlerMethod handler, Exception exception, ServletWebRequest request) {
    Class<?> controller = handler == null ? null : handler.getBeanType();
    if (handler != null) {
      Method own =
          controllers
              .computeIfAbsent(handler.getBeanType(), ExceptionHandlerMethodResolver::new)
              .resolveMethod(exception);
      if (own != null && namesRateLimitException(own)) {
        return new ServletInvocableHandlerMethod(handler.getBean(), own);
      }
    }
    for (var each : advice.entrySet()) {
      Method method = each.getValue().resolveMethod(exception);
      if (method != null
          && namesRateLimitException(method)
          && each.getKey().isApplicableToBeanType(controller)) {
        return new ServletInvocableHandlerMethod(each.getKey().resolveBean(), method);
      }
    }
    return null;
  }

  private static boolean namesRateLimitException(Method method) {
    ExceptionHandler declared =
        AnnotatedElementUtils.findMergedAnnotation(method, ExceptionHandler.class);
    Class<?>[] types =
        declared != null && declared.value().length > 0
            ? declared.value()
            : method.getParameterTypes();
    return Arrays.stream(types).anyMatch(RateLimitException.class::isAssignableFrom);
  }
}
