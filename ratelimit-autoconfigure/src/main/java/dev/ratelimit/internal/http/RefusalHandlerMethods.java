package dev.ratelimit.internal.http;

import dev.ratelimit.RateLimitException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** The {@code @ExceptionHandler} methods that name the limiter's exceptions, and no catch-all. */
public final class RefusalHandlerMethods {
  private final Map<Class<?>, ExceptionHandlerMethodResolver> controllers =
      new ConcurrentHashMap<>();
  private final Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice;

  public RefusalHandlerMethods(Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice) {
    this.advice = advice;
  }

  /** That of the failed handler's own controller, or else of the first advice that has one. */
  public @Nullable HandlerMethod find(@Nullable HandlerMethod handler, Exception exception) {
    Class<?> controller = handler == null ? null : handler.getBeanType();
    if (handler != null) {
      Method own =
          controllers
              .computeIfAbsent(handler.getBeanType(), ExceptionHandlerMethodResolver::new)
              .resolveMethod(exception);
      if (own != null && namesRateLimitException(own)) {
        return new HandlerMethod(handler.getBean(), own);
      }
    }
    for (var each : advice.entrySet()) {
      Method method = each.getValue().resolveMethod(exception);
      if (method != null
          && namesRateLimitException(method)
          && each.getKey().isApplicableToBeanType(controller)) {
        return new HandlerMethod(each.getKey().resolveBean(), method);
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
