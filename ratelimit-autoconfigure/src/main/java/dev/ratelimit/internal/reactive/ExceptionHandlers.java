package dev.ratelimit.internal.reactive;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.PrivateMembers;
import dev.ratelimit.internal.http.RefusalHandlerMethods;
import dev.ratelimit.internal.http.Refusals;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.InvocableHandlerMethod;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * The limiter's dealings with the application's {@code @ExceptionHandler} methods. A catch-all must
 * not make a 500 of a refusal, and any other exception is a failure whatever status it is given.
 *
 * <p>WebFlux has no hook between a handler's exception and those methods. So the tables in which it
 * looks them up are made to find nothing for a refusal, which then reaches the limiter's filter.
 */
public final class ExceptionHandlers
    implements HandlerResultHandler, Ordered, SmartInitializingSingleton {
  private static final Log log = LogFactory.getLog(ExceptionHandlers.class);

  private final ApplicationContext context;
  private RefusalHandlerMethods deliberate = new RefusalHandlerMethods(Map.of());
  private List<HandlerMethodArgumentResolver> arguments = List.of();
  private List<HandlerResultHandler> writers = List.of();

  public ExceptionHandlers(ApplicationContext context) {
    this.context = context;
  }

  @Override
  public void afterSingletonsInstantiated() {
    writers =
        context
            .getBeanProvider(HandlerResultHandler.class)
            .orderedStream()
            .filter(each -> each != this)
            .toList();
    context.getBeanProvider(RequestMappingHandlerAdapter.class).forEach(this::hideRefusalsFrom);
  }

  private void hideRefusalsFrom(RequestMappingHandlerAdapter adapter) {
    Object tables = PrivateMembers.read(adapter, "methodResolver");
    arguments = PrivateMembers.read(tables, "exceptionHandlerResolvers");
    Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice =
        PrivateMembers.read(tables, "exceptionHandlerAdviceCache");
    deliberate = new RefusalHandlerMethods(new LinkedHashMap<>(advice));
    advice.replaceAll(
        (bean, plain) -> new BlindToRefusals(Objects.requireNonNull(bean.getBeanType())));
    Map<Class<?>, ExceptionHandlerMethodResolver> controllers =
        PrivateMembers.read(tables, "exceptionHandlerCache");
    context.getBeanProvider(RequestMappingInfoHandlerMapping.class).stream()
        .flatMap(mapping -> mapping.getHandlerMethods().values().stream())
        .forEach(
            handler -> controllers.computeIfAbsent(handler.getBeanType(), BlindToRefusals::new));
  }

  /** Runs the method that the application wrote for this exception, if it has one. */
  Mono<Void> handle(
      ServerWebExchange exchange, RateLimitException refused, Supplier<Mono<Void>> otherwise) {
    HandlerMethod failed =
        exchange.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE)
                instanceof HandlerMethod method
            ? method.createWithResolvedBean()
            : null;
    HandlerMethod found = deliberate.find(failed, refused);
    if (found == null) {
      return otherwise.get();
    }
    exchange.getAttributes().remove(HandlerMapping.PRODUCIBLE_MEDIA_TYPES_ATTRIBUTE);
    var invocable = new InvocableHandlerMethod(found);
    invocable.setArgumentResolvers(arguments);
    return invocable
        .invoke(
            exchange,
            new BindingContext(),
            Stream.of(refused, failed).filter(Objects::nonNull).toArray())
        .flatMap(result -> write(exchange, result))
        .onErrorResume(
            failure -> !exchange.getResponse().isCommitted(),
            failure -> {
              if (Refusals.causeOf(failure) == null) {
                log.warn("Failure in @ExceptionHandler " + found, failure);
              }
              return otherwise.get();
            });
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  /** The result of an exception handler. That of an ordinary handler has an exception handler. */
  @Override
  public boolean supports(HandlerResult result) {
    return result.getExceptionHandler() == null
        && result.getHandler() instanceof HandlerMethod method
        && method.hasMethodAnnotation(ExceptionHandler.class);
  }

  @Override
  public Mono<Void> handleResult(ServerWebExchange exchange, HandlerResult result) {
    LimitedExchange limited = LimitedExchange.of(exchange);
    if (limited != null) {
      limited.brokeOff(null, exchange.getResponse());
    }
    return write(exchange, result);
  }

  private Mono<Void> write(ServerWebExchange exchange, HandlerResult result) {
    return writers.stream()
        .filter(writer -> writer.supports(result))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException("No HandlerResultHandler for " + result.getReturnValue()))
        .handleResult(exchange, result);
  }

  private static final class BlindToRefusals extends ExceptionHandlerMethodResolver {
    BlindToRefusals(Class<?> type) {
      super(type);
    }

    @Override
    public @Nullable ExceptionHandlerMappingInfo resolveExceptionMapping(
        Throwable exception, MediaType type) {
      return Refusals.causeOf(exception) == null
          ? super.resolveExceptionMapping(exception, type)
          : null;
    }
  }
}
