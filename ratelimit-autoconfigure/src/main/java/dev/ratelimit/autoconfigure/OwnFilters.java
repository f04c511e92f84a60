package dev.ratelimit.autoconfigure;

import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;

/** Whether the application has filters beyond Spring's and the limiter's. */
record OwnFilters(boolean present) {

  /** Creates none of the beans, since a filter may itself need the limiter. */
  static OwnFilters among(ConfigurableListableBeanFactory beans, Class<?>... types) {
    return new OwnFilters(
        Stream.of(types)
            .flatMap(type -> Stream.of(beans.getBeanNamesForType(type, true, false)))
            .anyMatch(name -> !isBuiltIn(beans, name)));
  }

  private static boolean isBuiltIn(ConfigurableListableBeanFactory beans, String name) {
    Method factory =
        beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
            ? definition.getResolvedFactoryMethod()
            : null;
    return factory != null
        && (factory.getGenericReturnType().getTypeName().contains("dev.ratelimit.internal.")
            || factory.getDeclaringClass().getName().startsWith("org.springframework."));
  }
}
