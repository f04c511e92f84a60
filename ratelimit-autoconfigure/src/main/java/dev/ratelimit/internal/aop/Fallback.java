package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The method that answers in place of a refused one.
 *
 * @param arguments how many of the refused call's arguments it takes: all or none
 * @param refusalType the type of its last parameter, if that takes the refusal
 */
record Fallback(Method method, ReturnType returns, int arguments, @Nullable Class<?> refusalType) {

  /** Of several methods of that name, the one that takes most. */
  static Fallback find(String where, String name, AnnotationReader.Site site) {
    List<Class<?>> parameters = writtenParameters(site.method());
    Stream<Method> candidates =
        site.owner().isInterface()
            ? Stream.of(site.owner().getMethods())
            : Stream.of(
                ReflectionUtils.getUniqueDeclaredMethods(
                    site.owner(), ReflectionUtils.USER_DECLARED_METHODS));
    List<Method> named =
        candidates
            .filter(each -> each.getName().equals(name) && !each.equals(site.method()))
            .toList();
    List<Fallback> fitting =
        named.stream()
            .flatMap(each -> Stream.ofNullable(fitted(each, parameters, site.owner())))
            .sorted(Comparator.comparingInt(Fallback::parameterCount).reversed())
            .toList();
    String problem = named.isEmpty() ? "there is no such method" : problemWith(fitting, site);
    if (problem != null) {
      throw new InvalidConfigurationException(
          where,
          name,
          problem,
          "another method of %s that returns %s and takes (%s) or nothing, and then perhaps a RateLimitException"
              .formatted(
                  site.owner().getSimpleName(),
                  site.returns().declared(),
                  parameters.stream().map(Class::getSimpleName).collect(Collectors.joining(", "))));
    }
    return fitting.get(0);
  }

  /** Without the continuation that Kotlin adds to a suspending function. */
  static List<Class<?>> writtenParameters(Method method) {
    List<Class<?>> all = List.of(method.getParameterTypes());
    return KotlinDetector.isSuspendingFunction(method) ? all.subList(0, all.size() - 1) : all;
  }

  private static @Nullable Fallback fitted(Method method, List<Class<?>> given, Class<?> owner) {
    List<Class<?>> own = writtenParameters(method);
    for (int arguments : new int[] {given.size(), 0}) {
      boolean takesArguments =
          own.size() >= arguments
              && IntStream.range(0, arguments)
                  .allMatch(i -> own.get(i).isAssignableFrom(given.get(i)));
      Class<?> last = own.size() == arguments + 1 ? own.get(arguments) : null;
      if (takesArguments && (own.size() == arguments || (last != null && isRefusal(last)))) {
        return new Fallback(method, ReturnType.of(method, owner), arguments, last);
      }
    }
    return null;
  }

  private static boolean isRefusal(Class<?> type) {
    return RateLimitException.class.isAssignableFrom(type)
        || (Throwable.class.isAssignableFrom(type)
            && type.isAssignableFrom(RateLimitException.class));
  }

  private static @Nullable String problemWith(List<Fallback> fitting, AnnotationReader.Site site) {
    if (fitting.isEmpty()) {
      return "its parameters do not fit";
    }
    Fallback best = fitting.get(0);
    if (fitting.size() > 1 && fitting.get(1).parameterCount() == best.parameterCount()) {
      return "several methods of that name fit";
    }
    if (best.returns.suspends() && !site.returns().suspends()) {
      return "it suspends, and the annotated function does not";
    }
    return site.returns().isVoid()
            || canStandFor(best.returns.declared(), site.returns().declared())
        ? null
        : "it returns " + best.returns.declared();
  }

  private static boolean canStandFor(ResolvableType given, ResolvableType wanted) {
    return ClassUtils.isAssignable(wanted.toClass(), given.toClass())
        && (!wanted.hasGenerics()
            || wanted.hasUnresolvableGenerics()
            || given.hasUnresolvableGenerics()
            || wanted.isAssignableFrom(given));
  }

  private int parameterCount() {
    return arguments + (refusalType != null ? 1 : 0);
  }

  boolean takes(RateLimitException refusal) {
    return refusalType == null || refusalType.isInstance(refusal);
  }

  /** Calls it on the bean itself, so that it may be private and is not limited in turn. */
  @Nullable Object call(ProxyMethodInvocation refused, RateLimitException refusal)
      throws Throwable {
    @Nullable Object[] given = refused.getArguments();
    List<@Nullable Object> values = new ArrayList<>(Arrays.asList(given).subList(0, arguments));
    if (refusalType != null) {
      values.add(refusal);
    }
    if (returns.suspends()) {
      values.add(given[given.length - 1]);
    }
    Object bean = refused.getThis();
    return AopUtils.invokeJoinpointUsingReflection(
        method.getDeclaringClass().isInstance(bean) ? bean : refused.getProxy(),
        method,
        values.toArray());
  }
}
