package dev.ratelimit.internal.aop;

import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;

/** Applies an interceptor to the methods that an annotation reaches. */
@SuppressWarnings("serial")
class MethodAdvisor extends StaticMethodMatcherPointcutAdvisor {

  MethodAdvisor(MethodInterceptor interceptor) {
    super(interceptor);
  }

  @Override
  public boolean matches(Method method, Class<?> type) {
    return Annotations.reach(method, type);
  }
}
