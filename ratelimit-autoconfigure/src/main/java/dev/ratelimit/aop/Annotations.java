package dev.ratelimit.aop;

import dev.ratelimit.RateLimited;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;

/** Finds the annotations that reach a method: its own nearest ones, and those of its class. */
final class Annotations {

  private static final String CONTROLLER = "org.springframework.stereotype.Controller";
  private static final String MAPPING = "org.springframework.web.bind.annotation.RequestMapping";
  private static final String EXCHANGE = "org.springframework.web.service.annotation.HttpExchange";

  /** An annotation, and the method whose parameter names its expressions use. */
  record Found(RateLimited annotation, Method declaration) {}

  private Annotations() {}

  static List<Found> on(Method invoked, Class<?> type) {
    Method method = AopUtils.getMostSpecificMethod(invoked, type);
    List<Found> found = new ArrayList<>(0);
    for (MergedAnnotation<RateLimited> own : nearest(method)) {
      found.add(
          new Found(own.synthesize(), own.getSource() instanceof Method source ? source : method));
    }
    List<MergedAnnotation<RateLimited>> ofClass = nearest(type);
    if (!ofClass.isEmpty() && isCoveredByClass(method, type)) {
      ofClass.forEach(each -> found.add(new Found(each.synthesize(), method)));
    }
    return found;
  }

  private static List<MergedAnnotation<RateLimited>> nearest(AnnotatedElement element) {
    MergedAnnotations all = search(element);
    return !all.isPresent(RateLimited.class)
        ? List.of()
        : all.stream(RateLimited.class)
            .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
            .toList();
  }

  private static MergedAnnotations search(AnnotatedElement element) {
    return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY);
  }

  /** A controller's exception handlers and model methods are not requests of their own. */
  private static boolean isCoveredByClass(Method method, Class<?> type) {
    if (Modifier.isPrivate(method.getModifiers())
        || Modifier.isStatic(method.getModifiers())
        || ReflectionUtils.isObjectMethod(method)) {
      return false;
    }
    return !search(type).isPresent(CONTROLLER)
        || search(method).isPresent(MAPPING)
        || search(method).isPresent(EXCHANGE);
  }
}
