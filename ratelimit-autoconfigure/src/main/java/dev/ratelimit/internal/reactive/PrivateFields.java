package dev.ratelimit.internal.reactive;

import java.util.Objects;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.DirectFieldAccessor;

/** Reads what Spring offers no getter for. The tests run this on every supported version. */
final class PrivateFields {
  private PrivateFields() {}

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // the caller knows the field
  static <T> T read(Object target, String field) {
    Object bean = Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(target), target);
    return (T) Objects.requireNonNull(new DirectFieldAccessor(bean).getPropertyValue(field), field);
  }
}
