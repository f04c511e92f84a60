package dev.ratelimit.internal.aop;

import java.util.function.Predicate;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Moves the limiter's advice outside all other, and places each {@link InnerAdvisor}. Having no
 * order, this runs after the post-processors that have one.
 */
public final class AdviceOrderPostProcessor implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof Advised proxy && !proxy.isFrozen() && LimitingAdvisor.isIn(bean)) {
      Advisor limiting = proxy.getAdvisors()[lastIndexOf(proxy, LimitingAdvisor.class::isInstance)];
      proxy.removeAdvisor(limiting);
      proxy.addAdvisor(0, limiting);
      place(InnerAdvisor.AFTER_ASYNC, proxy, AsyncAnnotationAdvisor.class::isInstance);
      place(
          InnerAdvisor.AFTER_SECURITY,
          proxy,
          each ->
              each.getAdvice().getClass().getName().startsWith("org.springframework.security."));
    }
    return bean;
  }

  private static void place(InnerAdvisor inner, Advised proxy, Predicate<Advisor> after) {
    int index = lastIndexOf(proxy, after);
    if (index >= 0 && proxy.indexOf(inner.advisor) < 0) {
      proxy.addAdvisor(index + 1, inner.advisor);
    }
  }

  private static int lastIndexOf(Advised proxy, Predicate<Advisor> which) {
    Advisor[] advisors = proxy.getAdvisors();
    int index = advisors.length - 1;
    while (index >= 0 && !which.test(advisors[index])) {
      index--;
    }
    return index;
  }
}
