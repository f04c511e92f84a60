package dev.ratelimit.internal;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ReflectionUtils;

/**
 * Reaches what Spring and the Redis clients offer no getter for. Each class that is read so needs a
 * runtime hint.
 */
@SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // the caller knows the member
public final class PrivateMembers {
  private PrivateMembers() {}

  /** A field of the object, or of a proxy's target. Dots in the name lead through several. */
  public static @Nullable Object readOrNull(Object owner, String field) {
    Object target = Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(owner), owner);
    return new DirectFieldAccessor(target).getPropertyValue(field);
  }

  /** The same for a field that must be set. */
  public static <T> T read(Object owner, String field) {
    return (T) Objects.requireNonNull(readOrNull(owner, field), field);
  }

  /** Calls a method that has no overloads and never returns null. */
  public static <T> T call(Object owner, String name, Object... arguments) {
    Method method =
        Stream.of(ReflectionUtils.getAllDeclaredMethods(owner.getClass()))
            .filter(found -> found.getName().equals(name))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException(owner.getClass() + " has no " + name));
    ReflectionUtils.makeAccessible(method);
    return (T) Objects.requireNonNull(ReflectionUtils.invokeMethod(method, owner, arguments));
  }
}
