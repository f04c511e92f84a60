package dev.ratelimit.it.annotation;

import dev.ratelimit.testsupport.Poll;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What listeners have handled. It outlasts a restart, since all instances share it. */
final class Inbox {

  private static final Map<String, List<String>> HANDLED = new ConcurrentHashMap<>();

  private Inbox() {}

  static List<String> of(String queue) {
    return HANDLED.computeIfAbsent(queue, name -> new CopyOnWriteArrayList<>());
  }

  static void await(String queue, int messages) {
    Poll.until(queue + " has handled " + messages, () -> of(queue).size() >= messages);
  }

  static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  /** Returns once a listener is held by the limiter. */
  static void awaitWaitingListener() {
    Poll.until(
        "a listener waits",
        () ->
            Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(frame -> frame.toString().contains("ListenerWaits.await")));
  }
}
