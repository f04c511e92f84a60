package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.LazyBean;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** What a caller's thread may do, and what of its state can follow a call to another. */
public final class CallerThreads {

  private static final boolean REACTOR = isPresent("reactor.core.scheduler.Schedulers");
  private static final boolean TRANSACTIONS =
      isPresent("org.springframework.transaction.support.TransactionSynchronizationManager");
  private static final boolean SECURITY =
      isPresent("org.springframework.security.concurrent.DelegatingSecurityContextRunnable");

  private final LazyBean<List<TaskDecorator>> decorators;

  /** The application's decorators are fetched on first use, since they may be limited beans. */
  public CallerThreads(ObjectProvider<TaskDecorator> decorators) {
    this.decorators = new LazyBean<>(() -> decorators.orderedStream().toList());
  }

  static boolean isPresent(String type) {
    return ClassUtils.isPresent(type, CallerThreads.class.getClassLoader());
  }

  static boolean isEventLoop() {
    return REACTOR && Schedulers.isInNonBlockingThread();
  }

  static boolean isInTransaction() {
    return TRANSACTIONS && TransactionSynchronizationManager.isActualTransactionActive();
  }

  /** The task, with this thread's user and whatever the application passes on to its own tasks. */
  Runnable withThreadState(Runnable task) {
    Runnable decorated = SECURITY ? DelegatingSecurityContextRunnable.create(task, null) : task;
    for (TaskDecorator decorator : decorators.get()) {
      decorated = decorator.decorate(decorated);
    }
    return decorated;
  }
}
