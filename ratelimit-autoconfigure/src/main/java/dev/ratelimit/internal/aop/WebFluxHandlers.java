package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.PrivateMembers;
import dev.ratelimit.internal.engine.InboundRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Decides an annotated WebFlux handler's call before it is made, so that even one which returns a
 * plain value holds no thread. The key may read the arguments, and WebFlux calls a handler as soon
 * as it has them all; so the last argument to be resolved is held back until the verdict is in.
 */
public final class WebFluxHandlers implements HandlerAdapter, Ordered {

  private static final String DISPATCH = WebFluxHandlers.class.getName();

  private final @Nullable RequestMappingHandlerAdapter adapter;
  private final AnnotatedMethods methods;
  private final CallLimiter limiter;

  /** The parameters of annotated handlers, each with WebFlux's own resolver. */
  private final Map<MethodParameter, HandlerMethodArgumentResolver> resolvers =
      new ConcurrentHashMap<>();

  private final List<HandlerMethodArgumentResolver> allResolvers;

  /** The adapter is null in an application without annotated controllers. */
  public WebFluxHandlers(
      @Nullable RequestMappingHandlerAdapter adapter,
      AnnotatedMethods methods,
      CallLimiter limiter) {
    this.adapter = adapter;
    this.methods = methods;
    this.limiter = limiter;
    List<HandlerMethodArgumentResolver> inUse =
        adapter != null ? resolversIn(adapter) : new ArrayList<>();
    allResolvers = List.copyOf(inUse);
    inUse.add(0, new HoldingResolver());
  }

  /** WebFlux has no public way to put a resolver ahead of its own. */
  private static List<HandlerMethodArgumentResolver> resolversIn(
      RequestMappingHandlerAdapter adapter) {
    return PrivateMembers.read(adapter, "methodResolver.requestMappingResolvers");
  }

  @Override
  public int getOrder() {
    return 0;
  }

  @Override
  public boolean supports(Object handler) {
    return adapter != null
        && handler instanceof HandlerMethod method
        && method.getBean() instanceof Advised
        && !limitsOf(method).rules().isEmpty();
  }

  private LimitedMethod limitsOf(HandlerMethod handler) {
    return methods.find(handler.getMethod(), AopUtils.getTargetClass(handler.getBean()));
  }

  @Override
  public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
    HandlerAdapter next = Objects.requireNonNull(adapter);
    var method = (HandlerMethod) handler;
    var dispatch = new Dispatch(method, exchange.getAttribute(InboundRequest.class.getName()));
    var standIn = new WithBean(method, dispatch.standIn.twinOf(method.getBean()));
    if (dispatch.arguments.length == 0) {
      return dispatch.admit().then(Mono.defer(() -> next.handle(exchange, standIn)));
    }
    for (MethodParameter parameter : method.getMethodParameters()) {
      resolvers.computeIfAbsent(parameter, this::resolverOf);
    }
    exchange.getAttributes().put(DISPATCH, dispatch);
    return next.handle(exchange, standIn);
  }

  private @Nullable HandlerMethodArgumentResolver resolverOf(MethodParameter parameter) {
    return allResolvers.stream()
        .filter(resolver -> resolver.supportsParameter(parameter))
        .findFirst()
        .orElse(null);
  }

  private static final class WithBean extends HandlerMethod {
    WithBean(HandlerMethod original, Object bean) {
      super(original, bean, false);
    }
  }

  /** One request on its way into an annotated handler. */
  private final class Dispatch {

    final HandlerMethod handler;
    final @Nullable InboundRequest request;
    final HandlerStandIn standIn;
    final @Nullable Object[] arguments;
    final AtomicInteger unresolved;

    Dispatch(HandlerMethod handler, @Nullable InboundRequest request) {
      this.handler = handler;
      this.request = request;
      standIn = new HandlerStandIn(handler.getMethod());
      arguments = new Object[handler.getMethodParameters().length];
      unresolved = new AtomicInteger(arguments.length);
    }

    Mono<Object> resolved(int index, @Nullable Object value) {
      arguments[index] = value;
      Mono<Object> argument = Mono.justOrEmpty(value);
      return unresolved.decrementAndGet() == 0 ? admit().then(argument) : argument;
    }

    Mono<Void> admit() {
      if (request == null) {
        return Mono.empty();
      }
      return Mono.defer(
          () -> {
            boolean isHandler = request.entersHandler(handler.getMethod());
            var call = new LimitedCall(limiter, limitsOf(handler), arguments, request, isHandler);
            standIn.bring(call);
            return Mono.fromFuture(call.admitLater(), true).doOnCancel(call::cancel);
          });
    }
  }

  private final class HoldingResolver implements HandlerMethodArgumentResolver {

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
      return resolvers.containsKey(parameter);
    }

    @Override
    public Mono<Object> resolveArgument(
        MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
      Mono<Object> argument =
          Objects.requireNonNull(resolvers.get(parameter))
              .resolveArgument(parameter, binding, exchange);
      Dispatch dispatch = exchange.getAttribute(DISPATCH);
      return dispatch == null
          ? argument
          : argument
              .singleOptional()
              .flatMap(
                  value -> dispatch.resolved(parameter.getParameterIndex(), value.orElse(null)));
    }
  }
}
