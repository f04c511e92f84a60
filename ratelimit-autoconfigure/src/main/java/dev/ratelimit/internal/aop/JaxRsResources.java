package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.core.Configurable;
import jakarta.ws.rs.core.Configuration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.stereotype.Component;

/** Adds the limiter's provider to Jersey's configuration, and checks its annotated resources. */
public final class JaxRsResources implements BeanPostProcessor, SmartInitializingSingleton {

  private final Supplier<Object> provider;
  private final List<Configuration> applications = new CopyOnWriteArrayList<>();

  public JaxRsResources(Supplier<Object> provider) {
    this.provider = provider;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof jakarta.ws.rs.core.Application && bean instanceof Configurable<?> jersey) {
      // Behind the application's own mappers.
      jersey.register(provider.get(), Priorities.USER * 2);
      applications.add(jersey.getConfiguration());
    }
    return bean;
  }

  /** Jersey creates a resource by itself, with no proxy, unless its class is a component. */
  @Override
  public void afterSingletonsInstantiated() {
    for (Configuration application : applications) {
      Stream.concat(
              application.getClasses().stream()
                  .filter(type -> !Annotations.search(type).isPresent(Component.class)),
              application.getInstances().stream()
                  .filter(instance -> !LimitingAdvisor.isIn(instance))
                  .map(Object::getClass))
          .filter(type -> !AnnotatedMethods.methodsOf(type).isEmpty())
          .forEach(
              type -> {
                throw new InvalidConfigurationException(
                    "@RateLimited on " + type.getName(),
                    null,
                    "calls cannot be intercepted, because Jersey does not get this resource from Spring",
                    "a resource class with @Component");
              });
    }
  }
}
