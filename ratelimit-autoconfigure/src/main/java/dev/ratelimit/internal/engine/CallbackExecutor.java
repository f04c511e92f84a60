package dev.ratelimit.internal.engine;

import dev.ratelimit.internal.Daemons;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs callers' continuations, off the store's threads, since they may block.
 *
 * <p>A fixed pool would stall once all its threads were blocked, and a cached one would wake a
 * thread for every task. Here a thread works through the queue, and while anything is queued one
 * more is always on its way.
 */
final class CallbackExecutor implements Executor, AutoCloseable {

  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean helpIsComing = new AtomicBoolean();
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          Daemons.named("callback"));

  @Override
  public void execute(Runnable task) {
    queue.add(task);
    callForHelp();
  }

  private void callForHelp() {
    if (!helpIsComing.get() && !queue.isEmpty() && helpIsComing.compareAndSet(false, true)) {
      threads.execute(this::drain);
    }
  }

  private void drain() {
    helpIsComing.set(false);
    for (Runnable task = queue.poll(); task != null; task = queue.poll()) {
      callForHelp();
      task.run();
    }
  }

  /** Idle threads end now. Later tasks still run, so that every future completes. */
  @Override
  public void close() {
    threads.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
  }
}
