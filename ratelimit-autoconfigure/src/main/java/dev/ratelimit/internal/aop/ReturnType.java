package dev.ratelimit.internal.aop;

import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/**
 * How a method hands over its result.
 *
 * @param declared the type as the source gives it, also for a suspending function
 * @param adapter converts the declared type to a publisher and back, if it is a reactive one
 * @param suspends whether this is a suspending function of Kotlin, whose advice deals in publishers
 */
record ReturnType(
    Style style, ResolvableType declared, @Nullable ReactiveAdapter adapter, boolean suspends) {

  enum Style {
    /** The caller waits, and a refusal is thrown. */
    VALUE,
    /** A {@code CompletableFuture} can be returned in place of the method's. */
    FUTURE,
    /** So can a publisher, such as a {@code Mono} or a {@code Flow}. */
    REACTIVE
  }

  static ReturnType of(Method method, Class<?> owner) {
    ResolvableType declared =
        ResolvableType.forMethodParameter(
            new MethodParameter(method, -1).withContainingClass(owner));
    Class<?> type = declared.toClass();
    boolean suspends = KotlinDetector.isSuspendingFunction(method);
    if (CompletionStage.class.isAssignableFrom(type)) {
      Style style = type.isAssignableFrom(CompletableFuture.class) ? Style.FUTURE : Style.VALUE;
      return new ReturnType(suspends ? Style.REACTIVE : style, declared, null, suspends);
    }
    ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    boolean replaceable = adapter != null && adapter.getReactiveType() == type;
    return new ReturnType(
        suspends || replaceable ? Style.REACTIVE : Style.VALUE, declared, adapter, suspends);
  }

  /** Whether this is a special kind of publisher, which nothing can be returned in place of. */
  boolean hidesItsEnd() {
    return style == Style.VALUE && adapter != null;
  }

  /** The type of {@code #result}: the value, or what the future or publisher gives. */
  Class<?> resultType() {
    if (adapter != null) {
      return declared.as(adapter.getReactiveType()).getGeneric().toClass();
    }
    for (Class<?> wrapper : List.of(CompletionStage.class, Future.class)) {
      if (!suspends && wrapper.isAssignableFrom(declared.toClass())) {
        return declared.as(wrapper).getGeneric().toClass();
      }
    }
    return declared.toClass();
  }

  boolean isVoid() {
    return declared.toClass() == void.class;
  }
}
