package dev.ratelimit.internal.aop;

import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.Advised;

/** The advisor that charges calls, by which a limited bean's proxy is known. */
@SuppressWarnings("serial")
final class LimitingAdvisor extends MethodAdvisor {

  LimitingAdvisor(MethodInterceptor interceptor) {
    super(interceptor);
  }

  static boolean isIn(Object bean) {
    return bean instanceof Advised proxy
        && Stream.of(proxy.getAdvisors()).anyMatch(LimitingAdvisor.class::isInstance);
  }
}
