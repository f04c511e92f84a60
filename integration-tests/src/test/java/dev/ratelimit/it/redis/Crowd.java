package dev.ratelimit.it.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Many callers at once, each on a thread of its own. */
final class Crowd {

  private Crowd() {}

  /** Opens all the connections, then sends so many requests on each. */
  static List<Integer> statuses(
      int connections, int requests, IntUnaryOperator portOf, String path) {
    var allConnected = new Phaser(connections);
    return run(
        connections,
        number -> {
          try (var connection = new HttpConnection(portOf.applyAsInt(number))) {
            allConnected.arriveAndAwaitAdvance();
            return Stream.generate(() -> connection.get(path, "crowd").status())
                .limit(requests)
                .toList();
          }
        });
  }

  /** Joins the results of the callers, which are numbered from 0. */
  static <T> List<T> run(int callers, IntFunction<List<T>> caller) {
    ExecutorService threads = Executors.newFixedThreadPool(callers);
    try {
      return IntStream.range(0, callers)
          .mapToObj(number -> CompletableFuture.supplyAsync(() -> caller.apply(number), threads))
          .toList()
          .stream()
          .flatMap(results -> results.join().stream())
          .toList();
    } finally {
      threads.shutdown();
    }
  }
}
