package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.LazyBean;
import java.util.function.Supplier;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.util.ClassUtils;

/**
 * Proxies annotated beans by itself, so that the annotation works whatever {@code spring.aop.*}
 * says. With {@link AdviceOrderPostProcessor} its advice goes outside all other, so a refused call
 * opens no transaction.
 */
@SuppressWarnings("serial")
public final class RateLimitedPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor {

  private final Advisor limiting;

  /** The interceptor is fetched on first use, since post-processors come before all other beans. */
  public RateLimitedPostProcessor(Supplier<RateLimitedInterceptor> interceptors) {
    LazyBean<RateLimitedInterceptor> interceptor = new LazyBean<>(interceptors);
    limiting = new LimitingAdvisor(invocation -> interceptor.get().invoke(invocation));
    advisor = limiting;
    setBeforeExistingAdvisors(true);
    setProxyTargetClass(true);
    // Ahead of those that hand a bean to a message listener, which must get the proxy.
    setOrder(LOWEST_PRECEDENCE - 1);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    // One object may be several beans.
    if (bean instanceof Advised advised && advised.indexOf(limiting) >= 0) {
      return bean;
    }
    if (isEligible(bean, beanName)) {
      Class<?> type = ClassUtils.getUserClass(bean);
      AnnotatedMethods.checkProxyable(type, AnnotatedMethods.methodsOf(type));
      // Advice inside a proxy with no target would not learn which interface it was called by.
      if (bean instanceof Advised advised && advised.getTargetClass() == null) {
        var outer = new ProxyFactory(bean);
        outer.addAdvisor(limiting);
        return outer.getProxy(getProxyClassLoader());
      }
    }
    return super.postProcessAfterInitialization(bean, beanName);
  }
}
