package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.Daemons;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;

/**
 * Gives Boot's Redis health indicator a deadline. Adding Redis for the limiter also adds that
 * indicator, which in an outage holds each caller's thread for a minute, until none is left.
 *
 * <p>Boot 3 and 4 keep the health types in different packages, hence the reflection.
 */
final class RedisHealthDeadline implements BeanPostProcessor {

  private static final long DEADLINE_MILLIS = 700;

  private volatile boolean enforced;

  /** Called once the limiter uses Redis. Until then the indicator is as Boot made it. */
  void enforce() {
    enforced = true;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    Method health =
        name.equals("redisHealthContributor")
                && bean.getClass().getName().startsWith("org.springframework.boot.")
            ? ReflectionUtils.findMethod(bean.getClass(), "health")
            : null;
    return health == null
        ? bean
        : Proxy.newProxyInstance(
            bean.getClass().getClassLoader(),
            ClassUtils.getAllInterfaces(bean),
            new Indicator(bean, health));
  }

  /** Runs one check at a time. Once that is late, all callers are told so without waiting. */
  private final class Indicator implements InvocationHandler {

    private final Object boots;
    private final Method health;
    private final boolean reactive;
    private final Executor thread =
        new ThreadPoolExecutor(
            0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Daemons.named("redis-health"));

    private @Nullable CompletableFuture<Object> check;
    private CompletableFuture<Object> answer = new CompletableFuture<>();

    Indicator(Object boots, Method health) {
      this.boots = boots;
      this.health = health;
      reactive = health.getReturnType().getSimpleName().equals("Mono");
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given)
        throws Throwable {
      Object[] arguments = given != null ? given : new Object[0];
      if (method.isDefault()) {
        return InvocationHandler.invokeDefault(proxy, method, arguments);
      }
      if (!enforced || !method.getName().equals("health")) {
        return ReflectionUtils.invokeMethod(method, boots, arguments);
      }
      return reactive ? Mono.fromFuture(() -> answer().copy()) : answer().join();
    }

    private synchronized CompletableFuture<Object> answer() {
      if (check == null || check.isDone()) {
        // The first check also loads classes and connects, so its lateness proves nothing.
        Object late = lateHealth(check == null ? "unknown" : "down");
        check = CompletableFuture.supplyAsync(this::askBoot, thread);
        answer = check.copy().completeOnTimeout(late, DEADLINE_MILLIS, TimeUnit.MILLISECONDS);
      }
      return answer;
    }

    private Object askBoot() {
      Object result = Objects.requireNonNull(ReflectionUtils.invokeMethod(health, boots));
      return reactive ? Objects.requireNonNull(((Mono<?>) result).block()) : result;
    }

    private Object lateHealth(String status) {
      ResolvableType returned = ResolvableType.forMethodReturnType(health);
      Class<?> type = (reactive ? returned.getGeneric(0) : returned).toClass();
      try {
        Object builder = type.getMethod(status).invoke(null);
        builder
            .getClass()
            .getMethod("withDetail", String.class, Object.class)
            .invoke(builder, "error", "Redis has not answered in " + DEADLINE_MILLIS + " ms");
        return builder.getClass().getMethod("build").invoke(builder);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("Cannot make a " + type.getName(), e);
      }
    }
  }
}
