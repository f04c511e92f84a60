package dev.ratelimit.internal.aop;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;

/**
 * A place further down a proxy's chain, where the limiter can step in a second time. {@link
 * AdviceOrderPostProcessor} puts these into the proxies that need them.
 */
enum InnerAdvisor {

  /** On the thread of an {@code @Async} method, where its real end can be seen. */
  AFTER_ASYNC,

  /** Past method security, which must guard a fallback as it does the method. */
  AFTER_SECURITY;

  @SuppressWarnings("ImmutableEnumChecker")
  final MethodAdvisor advisor = new MethodAdvisor(this::intercept);

  boolean isIn(ProxyMethodInvocation invocation) {
    return invocation.getProxy() instanceof Advised proxy && proxy.indexOf(advisor) >= 0;
  }

  /** Goes on with the call, and lets {@code step} take over at this place. */
  @Nullable Object proceed(ProxyMethodInvocation invocation, MethodInterceptor step)
      throws Throwable {
    invocation.setUserAttribute(name(), step);
    return invocation.proceed();
  }

  private @Nullable Object intercept(MethodInvocation invocation) throws Throwable {
    return ((ProxyMethodInvocation) invocation).getUserAttribute(name())
            instanceof MethodInterceptor step
        ? step.invoke(invocation)
        : invocation.proceed();
  }
}
