package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.engine.InboundRequest;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * The annotation on methods that return a publisher, and on suspending functions, which Spring's
 * proxies turn into publishers. Loaded only for such a method.
 */
final class Publishers {

  private Publishers() {}

  /** Each subscription is charged, and then calls the method. */
  static Object limit(
      ProxyMethodInvocation invocation,
      LimitedMethod method,
      @Nullable InboundRequest atCall,
      CallLimiter limiter) {
    @Nullable Object[] arguments = invocation.getArguments();
    // A servlet request may be over, or on another thread, by the time of a subscription.
    List<LimitedCall.Due> known =
        atCall != null && limiter.hasServlets()
            ? new LimitedCall(limiter, method, arguments, atCall, false).dues()
            : null;
    Flux<Object> limited =
        Flux.deferContextual(
            context -> {
              InboundRequest request = known != null ? atCall : requestOf(context, atCall, limiter);
              var call = new LimitedCall(limiter, method, arguments, request, false).owing(known);
              return Mono.fromFuture(call.admitLater(), true)
                  .thenMany(Flux.defer(() -> run(invocation, call)))
                  .doOnCancel(call::cancel);
            });
    return fromPublisher(limited, method.returns());
  }

  private static @Nullable InboundRequest requestOf(
      ContextView context, @Nullable InboundRequest atCall, CallLimiter limiter) {
    InboundRequest request = context.getOrDefault(InboundRequest.class, atCall);
    return request != null ? request : limiter.currentRequest();
  }

  private static Publisher<Object> run(ProxyMethodInvocation invocation, LimitedCall call) {
    // So that the plain methods which this one calls find the request too.
    InboundRequest before = CarriedRequest.replace(call.carriedRequest());
    try {
      Object result = Invocations.run((ProxyMethodInvocation) invocation.invocableClone(), call);
      return result == null ? Mono.empty() : toPublisher(result, call.method.returns());
    } catch (Throwable e) {
      return Mono.error(e);
    } finally {
      CarriedRequest.replace(before);
    }
  }

  /** Ends the call with the publisher, before its subscriber hears of that. */
  static Object endWith(Object result, LimitedCall call) {
    var last = new AtomicReference<Object>();
    var emitted = new AtomicLong();
    Flux<Object> watched =
        Flux.from(toPublisher(result, call.method.returns()))
            .doOnNext(
                element -> {
                  last.set(element);
                  emitted.incrementAndGet();
                })
            .doOnComplete(() -> call.end(Ending.SUCCEEDED, last.get(), emitted.get()))
            .doOnError(failure -> call.end(Ending.FAILED, last.get(), emitted.get()))
            .doOnCancel(() -> call.end(Ending.UNKNOWN, last.get(), emitted.get()));
    return fromPublisher(watched, call.method.returns());
  }

  /** A plain fallback's value, as a suspending function would give it. */
  static Object ofValue(@Nullable Object value, ReturnType returns) {
    ReactiveAdapter adapter = returns.adapter();
    return adapter != null ? adapter.toPublisher(value) : Mono.justOrEmpty(value);
  }

  @SuppressWarnings("unchecked")
  private static Publisher<Object> toPublisher(Object result, ReturnType returns) {
    return returns.suspends()
        ? (Publisher<Object>) result
        : Objects.requireNonNull(returns.adapter()).toPublisher(result);
  }

  private static Object fromPublisher(Flux<Object> flux, ReturnType returns) {
    ReactiveAdapter adapter = returns.adapter();
    // Mono.from would cancel after the value, which is not the same as an end.
    Publisher<Object> publisher =
        adapter != null && adapter.isMultiValue() ? flux : flux.singleOrEmpty();
    return returns.suspends()
        ? publisher
        : Objects.requireNonNull(adapter).fromPublisher(publisher);
  }
}
