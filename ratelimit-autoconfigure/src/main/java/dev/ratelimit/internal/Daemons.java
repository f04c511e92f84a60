package dev.ratelimit.internal;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Background threads that never keep an application from exiting. */
public final class Daemons {

  private Daemons() {}

  public static ThreadFactory named(String name) {
    var threads = new CustomizableThreadFactory("ratelimit-" + name + "-");
    threads.setDaemon(true);
    return threads;
  }

  /** Runs the task again and again, the given time apart, until the result is shut down. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public static ExecutorService repeat(String name, long micros, Runnable task) {
    ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(named(name));
    var log = new ThrottledLog(Daemons.class);
    Runnable survivor =
        () -> {
          try {
            task.run();
          } catch (RuntimeException | OutOfMemoryError e) {
            log.warn("The rate limiter's " + name + " failed and goes on: " + e);
          }
        };
    thread.scheduleWithFixedDelay(survivor, micros, micros, TimeUnit.MICROSECONDS);
    return thread;
  }
}
