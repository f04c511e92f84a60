package dev.ratelimit.internal.aop;

import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Moves the limiter's advice outside any that was added after it, such as that of {@code @Async}.
 * Having no order, this runs after the post-processors that have one.
 */
public final class OutermostPostProcessor implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof Advised advised && !advised.isFrozen()) {
      Advisor[] advisors = advised.getAdvisors();
      for (int i = 1; i < advisors.length; i++) {
        if (advisors[i] instanceof LimitingAdvisor) {
          advised.removeAdvisor(i);
          advised.addAdvisor(0, advisors[i]);
        }
      }
    }
    return bean;
  }
}
