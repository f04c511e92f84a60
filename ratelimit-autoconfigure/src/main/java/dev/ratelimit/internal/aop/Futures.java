package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.engine.Ending;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** The annotation on methods that return a future. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Futures {

  /** A plain {@link Future} can only be asked. */
  private static final Executor SOON =
      CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS, Runnable::run);

  private Futures() {}

  /** Returns at once. The method runs when it is admitted, and a refusal fails the future. */
  static @Nullable Object limit(ProxyMethodInvocation invocation, LimitedCall call)
      throws Throwable {
    CompletableFuture<Void> decided = call.admitLater();
    if (decided.isDone() && !decided.isCompletedExceptionally() && call.refusal() == null) {
      return Invocations.run(invocation, call);
    }
    var returned = new CompletableFuture<Object>();
    returned.whenComplete((value, failure) -> call.cancel());
    decided.whenComplete(
        (nothing, failure) -> {
          if (failure != null) {
            returned.completeExceptionally(failure);
          } else if (!returned.isDone()) {
            runInto(returned, invocation, call);
          }
        });
    return returned;
  }

  private static void runInto(
      CompletableFuture<Object> returned, ProxyMethodInvocation invocation, LimitedCall call) {
    try {
      if (Invocations.run(invocation, call) instanceof CompletionStage<?> stage) {
        copy(stage, returned);
        passOnCancelling(returned, stage);
      } else {
        returned.complete(null);
      }
    } catch (Throwable e) {
      returned.completeExceptionally(e);
    }
  }

  /** Ends the call with the future, and where it can before the caller hears of that. */
  static Object endWith(Object future, LimitedCall call) {
    var returned = new CompletableFuture<Object>();
    whenDone(
        future,
        (value, failure) -> {
          if (failure == null) {
            call.end(Ending.SUCCEEDED, value, value == null ? 0 : 1);
            returned.complete(value);
          } else {
            call.end(isCancellation(failure) ? Ending.UNKNOWN : Ending.FAILED);
            returned.completeExceptionally(failure);
          }
        });
    if (call.method.returns().style() != ReturnType.Style.FUTURE) {
      return future;
    }
    passOnCancelling(returned, future);
    return returned;
  }

  private static boolean isCancellation(Throwable failure) {
    return failure instanceof CancellationException
        || failure.getCause() instanceof CancellationException;
  }

  static <T> void copy(CompletionStage<? extends T> from, CompletableFuture<T> to) {
    from.whenComplete(
        (value, failure) -> {
          if (failure == null) {
            to.complete(value);
          } else {
            to.completeExceptionally(failure);
          }
        });
  }

  private static void passOnCancelling(CompletableFuture<?> returned, Object original) {
    returned.whenComplete(
        (value, failure) -> {
          if (returned.isCancelled() && original instanceof Future<?> future) {
            future.cancel(true);
          }
        });
  }

  /** Takes a {@link CompletionStage} or a {@link Future}. */
  static void whenDone(Object future, BiConsumer<@Nullable Object, @Nullable Throwable> action) {
    if (future instanceof CompletionStage<?> stage) {
      stage.whenComplete(action);
      return;
    }
    Future<?> plain = (Future<?>) future;
    if (!plain.isDone()) {
      SOON.execute(() -> whenDone(plain, action));
      return;
    }
    try {
      action.accept(plain.get(), null);
    } catch (ExecutionException | CancellationException e) {
      action.accept(null, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      action.accept(null, new CancellationException());
    }
  }
}
