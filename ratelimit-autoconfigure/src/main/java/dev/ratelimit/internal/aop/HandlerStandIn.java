package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.engine.InboundRequest;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Factory;
import org.springframework.objenesis.SpringObjenesis;

/**
 * Brings a call that is already decided to the interceptor. WebFlux may invoke a handler on any
 * thread and passes it nothing but its arguments, so each request gets a twin of the controller's
 * proxy that knows the call.
 */
final class HandlerStandIn {

  @FunctionalInterface
  private interface Invocation {
    @Nullable Object run() throws Throwable;
  }

  private static final ThreadLocal<LimitedCall> ADMITTED = new ThreadLocal<>();
  private static final SpringObjenesis INSTANCES = new SpringObjenesis();

  private final Method handler;
  private volatile @Nullable LimitedCall call;

  HandlerStandIn(Method handler) {
    this.handler = handler;
  }

  /** The call of the handler that this thread is entering, once. */
  static @Nullable LimitedCall takeAdmitted() {
    LimitedCall admitted = ADMITTED.get();
    if (admitted != null) {
      ADMITTED.remove();
    }
    return admitted;
  }

  void bring(LimitedCall decided) {
    call = decided;
  }

  /** An object of the proxy's own class, which passes every call on to it. */
  Object twinOf(Object proxy) {
    if (proxy instanceof Factory original) {
      Callback[] callbacks = original.getCallbacks();
      // Of a Spring proxy's CGLIB callbacks, the first runs its advice.
      var advice = (org.springframework.cglib.proxy.MethodInterceptor) callbacks[0];
      callbacks[0] =
          (org.springframework.cglib.proxy.MethodInterceptor)
              (twin, method, arguments, direct) ->
                  enter(method, () -> advice.intercept(proxy, method, arguments, direct));
      var twin = (Factory) INSTANCES.newInstance(proxy.getClass());
      twin.setCallbacks(callbacks);
      return twin;
    }
    InvocationHandler advice = Proxy.getInvocationHandler(proxy);
    return Proxy.newProxyInstance(
        proxy.getClass().getClassLoader(),
        proxy.getClass().getInterfaces(),
        (twin, method, arguments) -> enter(method, () -> advice.invoke(proxy, method, arguments)));
  }

  private @Nullable Object enter(Method method, Invocation invocation) throws Throwable {
    LimitedCall decided = call;
    // The controller's model methods and exception handlers come this way too.
    if (decided == null || !method.getName().equals(handler.getName())) {
      return invocation.run();
    }
    call = null;
    InboundRequest before = CarriedRequest.replace(decided.request);
    ADMITTED.set(decided);
    try {
      return invocation.run();
    } finally {
      ADMITTED.remove();
      CarriedRequest.replace(before);
    }
  }
}
