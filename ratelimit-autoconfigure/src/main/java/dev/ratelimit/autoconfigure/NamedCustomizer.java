package dev.ratelimit.autoconfigure;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * A bean of a one-method interface that is known only by name, since its package or its library's
 * version depends on the version of Spring Boot.
 *
 * @param <T> left open, so that Spring calls {@link #getObjectType}; after AOT it would trust a
 *     declared type instead
 */
final class NamedCustomizer<T> implements FactoryBean<T> {
  private final @Nullable Class<?> type;
  private final Consumer<Object[]> customization;

  /** Of the first of the named interfaces that exists. With none, nothing asks for this bean. */
  NamedCustomizer(List<String> names, Consumer<Object[]> customization) {
    this.customization = customization;
    type =
        names.stream()
            .filter(name -> ClassUtils.isPresent(name, null))
            .findFirst()
            .map(name -> ClassUtils.resolveClassName(name, null))
            .orElse(null);
  }

  @Override
  public Class<?> getObjectType() {
    return type != null ? type : Object.class;
  }

  @Override
  @SuppressWarnings("unchecked")
  public T getObject() {
    return (T)
        (type == null
            ? new Object()
            : Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this::invoke));
  }

  /** Returns the first argument, as those customizers must that return anything. */
  private Object invoke(Object proxy, Method method, Object[] arguments) {
    return switch (method.getName()) {
      case "equals" -> proxy == arguments[0];
      case "hashCode" -> hashCode();
      case "toString" -> toString();
      default -> {
        customization.accept(arguments);
        yield arguments[0];
      }
    };
  }
}
