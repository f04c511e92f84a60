package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.engine.Ending;
import java.lang.ref.Cleaner;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** What follows a call's verdict: the method, watched to its real end, or else its refusal. */
final class Invocations {

  private static final ThrottledLog log = new ThrottledLog(RateLimited.class);

  private Invocations() {}

  /** Returns what the advice should, which for a suspending function is a publisher. */
  static @Nullable Object run(ProxyMethodInvocation invocation, LimitedCall call) throws Throwable {
    RateLimitException refusal = call.refusal();
    if (refusal != null) {
      return refuse(invocation, call.method, refusal);
    }
    if (!call.start()) {
      return null;
    }
    if (!call.awaitsEnd()) {
      return invocation.proceed();
    }
    return call.method.isAsync() && InnerAdvisor.AFTER_ASYNC.isIn(invocation)
        ? submit(invocation, call)
        : proceedToItsEnd(invocation, call);
  }

  static @Nullable Object refuse(
      ProxyMethodInvocation invocation, LimitedMethod method, RateLimitException refusal)
      throws Throwable {
    Fallback fallback = method.fallbackFor(refusal);
    if (fallback != null) {
      MethodInterceptor answer =
          same -> {
            Object value = fallback.call(invocation, refusal);
            return method.returns().suspends() && !fallback.returns().suspends()
                ? Publishers.ofValue(value, method.returns())
                : value;
          };
      return InnerAdvisor.AFTER_SECURITY.isIn(invocation)
          ? InnerAdvisor.AFTER_SECURITY.proceed(invocation, answer)
          : answer.invoke(invocation);
    }
    if (method.role() == MethodRole.JOB && method.returns().isVoid() && isCalledByScheduler()) {
      log.info("Skipping runs of " + method.label() + ". " + refusal.getMessage());
      return null;
    }
    throw refusal;
  }

  /** The scheduler would log a refusal as an error, while any other caller needs to hear of it. */
  private static boolean isCalledByScheduler() {
    String scheduler = ScheduledMethodRunnable.class.getName();
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(scheduler)));
  }

  private static @Nullable Object proceedToItsEnd(MethodInvocation invocation, LimitedCall call)
      throws Throwable {
    Object result;
    try {
      result = invocation.proceed();
    } catch (Throwable e) {
      call.end(Ending.FAILED);
      throw e;
    }
    if (result == null) {
      call.end(Ending.SUCCEEDED);
    } else if (call.method.returns().style() == ReturnType.Style.REACTIVE) {
      return Publishers.endWith(result, call);
    } else if (result instanceof CompletionStage<?> || result instanceof Future<?>) {
      return Futures.endWith(result, call);
    } else if (ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.getClass()) != null) {
      call.end(Ending.UNKNOWN);
    } else {
      call.end(Ending.SUCCEEDED, result, 1);
    }
    return result;
  }

  /** The task ends the call. One that is rejected, cancelled or discarded never runs. */
  private static @Nullable Object submit(ProxyMethodInvocation invocation, LimitedCall call)
      throws Throwable {
    var taken = new AtomicBoolean();
    Consumer<Ending> endUnlessTaken =
        ending -> {
          if (taken.compareAndSet(false, true)) {
            call.end(ending);
          }
        };
    // An executor tells nobody of a task that it discards, but it lets go of the invocation.
    Cleaner.Cleanable discarded =
        Discarded.TASKS.register(invocation, () -> endUnlessTaken.accept(Ending.UNKNOWN));
    Object handle;
    try {
      handle =
          InnerAdvisor.AFTER_ASYNC.proceed(
              invocation,
              onItsThread -> {
                boolean wanted = taken.compareAndSet(false, true);
                discarded.clean();
                return wanted ? proceedToItsEnd(onItsThread, call) : null;
              });
    } catch (Throwable rejected) {
      endUnlessTaken.accept(Ending.FAILED);
      throw rejected;
    }
    if (handle != null) {
      Futures.whenDone(handle, (value, failure) -> discarded.clean());
    }
    return handle;
  }

  /** Apart, so that its thread starts only where it is needed. */
  private static final class Discarded {
    static final Cleaner TASKS = Cleaner.create();
  }
}
