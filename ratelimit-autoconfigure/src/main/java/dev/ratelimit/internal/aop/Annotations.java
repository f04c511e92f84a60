package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimited;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the annotations that reach a method: its own nearest ones, and those of its class. */
final class Annotations {

  private static final String SPRING = "org.springframework.";
  private static final List<String> CONTROLLERS =
      List.of("org.springframework.stereotype.Controller", "jakarta.ws.rs.Path");

  /** An annotation, and the method whose parameter names its expressions use. */
  record Found(RateLimited annotation, Method declaration) {}

  private Annotations() {}

  /** Whether the class is a JDK proxy's or a lambda's, with another name on every run. */
  static boolean isGenerated(Class<?> type) {
    return Proxy.isProxyClass(type) || ClassUtils.isLambdaClass(type);
  }

  /**
   * The type that a call is known by: the class, or for a generated one its annotated interface.
   */
  static Class<?> ownerOf(Method invoked, Class<?> type) {
    if (!isGenerated(type)) {
      return ClassUtils.getUserClass(type);
    }
    for (Class<?> each : type.getInterfaces()) {
      if (ClassUtils.hasMethod(each, invoked.getName(), invoked.getParameterTypes())
          && !on(invoked, each).isEmpty()) {
        return each;
      }
    }
    return Object.class;
  }

  /** Whether calls to this method of a bean of this class are limited. */
  static boolean reach(Method invoked, Class<?> type) {
    return !on(invoked, ownerOf(invoked, type)).isEmpty();
  }

  /** The annotations of a call to a method of its {@link #ownerOf owner}. */
  static List<Found> on(Method invoked, Class<?> type) {
    Method method = methodOf(type, invoked);
    List<Found> found = new ArrayList<>(0);
    for (MergedAnnotation<RateLimited> own : nearest(method)) {
      found.add(
          new Found(own.synthesize(), own.getSource() instanceof Method source ? source : method));
    }
    List<MergedAnnotation<RateLimited>> ofClass = nearest(type);
    if (!ofClass.isEmpty() && isCoveredByClass(method, type) && !isFallback(method, type)) {
      ofClass.forEach(each -> found.add(new Found(each.synthesize(), method)));
    }
    return found;
  }

  static Method methodOf(Class<?> owner, Method invoked) {
    return owner.isInterface()
        ? Objects.requireNonNullElse(
            ClassUtils.getMethodIfAvailable(owner, invoked.getName(), invoked.getParameterTypes()),
            invoked)
        : AopUtils.getMostSpecificMethod(invoked, owner);
  }

  static boolean isAnnotated(Class<?> type) {
    return !nearest(type).isEmpty();
  }

  private static List<MergedAnnotation<RateLimited>> nearest(AnnotatedElement element) {
    MergedAnnotations all = search(element);
    return !all.isPresent(RateLimited.class)
        ? List.of()
        : all.stream(RateLimited.class)
            .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
            .toList();
  }

  static MergedAnnotations search(AnnotatedElement element) {
    return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY);
  }

  /** A controller's exception handlers and model methods are not requests of their own. */
  private static boolean isCoveredByClass(Method method, Class<?> type) {
    if (Modifier.isPrivate(method.getModifiers())
        || Modifier.isStatic(method.getModifiers())
        || ReflectionUtils.isObjectMethod(method)
        || (!type.isInterface()
            && !MethodRole.of(method, type).isListener()
            && parentsOf(type).anyMatch(parent -> isSprings(method, parent, type)))) {
      return false;
    }
    return type.isInterface()
        || CONTROLLERS.stream().noneMatch(search(type)::isPresent)
        || MethodRole.of(method, type) != MethodRole.SERVICE;
  }

  private static boolean isFallback(Method method, Class<?> type) {
    return Stream.<AnnotatedElement>concat(
            Stream.of(type), Stream.of(ReflectionUtils.getAllDeclaredMethods(type)))
        .flatMap(element -> nearest(element).stream())
        .anyMatch(each -> each.getString("fallbackMethod").equals(method.getName()));
  }

  /** Whether a Spring type above the annotation declares the method, as for a callback. */
  private static boolean isSprings(Method method, Class<?> type, Class<?> bean) {
    if (isSpringType(type, bean) && nearest(type).isEmpty()) {
      return ReflectionUtils.findMethod(type, method.getName(), method.getParameterTypes()) != null
          || Stream.of(type.getMethods()).anyMatch(own -> isImplementedBy(own, method));
    }
    return parentsOf(type).anyMatch(parent -> isSprings(method, parent, bean));
  }

  /** An application may live in Spring's name space too, such as in org.springframework.samples. */
  private static boolean isSpringType(Class<?> type, Class<?> bean) {
    String name = type.getName();
    return name.startsWith(SPRING)
        && !bean.getName().startsWith(name.substring(0, name.indexOf('.', SPRING.length()) + 1));
  }

  static Stream<Class<?>> parentsOf(Class<?> type) {
    return Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
  }

  /** Also through a bridge, as with a listener for one type of event. */
  private static boolean isImplementedBy(Method declared, Method method) {
    return declared.getName().equals(method.getName())
        && AopUtils.getMostSpecificMethod(declared, method.getDeclaringClass()).equals(method);
  }
}
