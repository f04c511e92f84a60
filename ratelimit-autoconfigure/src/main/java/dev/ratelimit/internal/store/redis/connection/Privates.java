package dev.ratelimit.internal.store.redis.connection;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ReflectionUtils;

/** Reads what a running client connects with, for which neither client has a getter. */
@SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
final class Privates {

  private Privates() {}

  static @Nullable Object field(Object owner, String name) {
    return new DirectFieldAccessor(owner).getPropertyValue(name);
  }

  static <T> T required(Object owner, String field) {
    return (T) Objects.requireNonNull(field(owner, field), field);
  }

  static <T> T call(Object owner, String name, Object... arguments) {
    Method method =
        Stream.of(ReflectionUtils.getAllDeclaredMethods(owner.getClass()))
            .filter(found -> found.getName().equals(name))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException(owner.getClass() + " has no " + name));
    ReflectionUtils.makeAccessible(method);
    return (T) Objects.requireNonNull(ReflectionUtils.invokeMethod(method, owner, arguments));
  }
}
