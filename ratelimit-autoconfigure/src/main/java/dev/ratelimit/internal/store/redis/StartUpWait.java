package dev.ratelimit.internal.store.redis;

import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A time that start-up may wait for Redis. Moments in which the JVM loads classes do not count: on
 * a busy machine the client's first use takes many seconds, none of them Redis's fault.
 */
final class StartUpWait {

  private static final long MOMENT_MILLIS = 100;

  /** Ends the wait even if something else never stops loading classes. */
  private static final int MOST_TIMES_AS_LONG = 10;

  private final ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
  private final long deadline;
  private long nanosLeft;

  StartUpWait(Duration time) {
    nanosLeft = time.toNanos();
    deadline = System.nanoTime() + MOST_TIMES_AS_LONG * nanosLeft;
  }

  boolean hasTimeLeft() {
    return nanosLeft > 0 && deadline - System.nanoTime() > 0;
  }

  /** Null if the work succeeds in time. */
  @Nullable Throwable failureOf(CompletableFuture<?> work) {
    while (!work.isDone() && hasTimeLeft()) {
      long start = System.nanoTime();
      long loaded = classes.getTotalLoadedClassCount();
      work.handle((result, failure) -> true)
          .completeOnTimeout(false, MOMENT_MILLIS, TimeUnit.MILLISECONDS)
          .join();
      if (classes.getTotalLoadedClassCount() == loaded) {
        nanosLeft -= System.nanoTime() - start;
      }
    }
    return work.isDone()
        ? work.handle((result, failure) -> failure).join()
        : new TimeoutException();
  }
}
