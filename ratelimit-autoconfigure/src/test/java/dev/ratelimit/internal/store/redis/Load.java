package dev.ratelimit.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Calls from many threads at once. */
public final class Load {

  private Load() {}

  /** Makes the calls numbered from 0 on the given number of threads, and returns their results. */
  public static <T> List<T> run(int threads, int calls, IntFunction<T> call) {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      return IntStream.range(0, calls)
          .mapToObj(number -> CompletableFuture.supplyAsync(() -> call.apply(number), pool))
          .toList()
          .stream()
          .map(CompletableFuture::join)
          .toList();
    } finally {
      pool.shutdown();
    }
  }

  static Duration time(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return Duration.ofNanos(System.nanoTime() - start);
  }
}
