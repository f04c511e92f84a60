package dev.ratelimit.aop;

import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Proxies annotated beans by itself, so that the annotation works whatever {@code spring.aop.*}
 * says. Its advice goes outside all other, so a refused call opens no transaction.
 */
@SuppressWarnings("serial")
public final class RateLimitedPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor {

  /** The interceptor is fetched on first use, since post-processors come before all other beans. */
  public RateLimitedPostProcessor(Supplier<RateLimitedInterceptor> interceptors) {
    SingletonSupplier<RateLimitedInterceptor> interceptor = SingletonSupplier.of(interceptors);
    MethodInterceptor advice = invocation -> interceptor.obtain().invoke(invocation);
    advisor =
        new StaticMethodMatcherPointcutAdvisor(advice) {
          @Override
          public boolean matches(Method method, Class<?> type) {
            return !Annotations.on(method, type).isEmpty();
          }
        };
    setBeforeExistingAdvisors(true);
    setProxyTargetClass(true);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (isEligible(bean, beanName)) {
      AnnotatedMethods.checkProxyable(ClassUtils.getUserClass(bean));
    }
    return super.postProcessAfterInitialization(bean, beanName);
  }
}
