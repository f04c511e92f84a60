package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.RedisProcess;
import jakarta.servlet.Filter;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/**
 * Requests that are paced or wait for Redis leave their carrier thread. This needs Java 21 or
 * later, so it is not named as a test: docs/compatibility.md has its command.
 */
class VirtualThreadsCheck {

  private static final int CLIENTS = 40;

  @TempDir Path directory;

  @Test
  void waitingRequestsAreNotPinned() throws IOException {
    Set<String> threads = ConcurrentHashMap.newKeySet();
    Filter noteThread =
        (request, response, chain) -> {
          threads.add(Thread.currentThread().toString());
          chain.doFilter(request, response);
        };
    try (RedisProcess redis = RedisProcess.start();
        Instance app =
            Instance.onRedis(
                redis.host(),
                redis.port(),
                Map.of("noteThread", noteThread),
                "spring.threads.virtual.enabled=true")) {
      // Loading a class pins its thread, so one round goes unrecorded.
      waitOnRedisThenPace(app, redis, "cold");

      assertThat(pinsDuring(() -> waitOnRedisThenPace(app, redis, "warm")))
          .filteredOn(pin -> blockedIn(pin).startsWith("dev.ratelimit"))
          .isEmpty();
    }
    assertThat(threads).isNotEmpty().allMatch(thread -> thread.startsWith("VirtualThread"));
  }

  @Test
  void aPinWouldBeSeen() throws IOException {
    var executor = new VirtualThreadTaskExecutor();

    assertThat(pinsDuring(() -> executor.submitCompletable(SlowToLoad::new).join()))
        .anyMatch(pin -> blockedIn(pin).startsWith("dev.ratelimit"));
  }

  private static final class SlowToLoad {
    static {
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
  }

  /** Each client's second request is held by the leaky bucket. */
  private static void waitOnRedisThenPace(Instance app, RedisProcess redis, String round) {
    redis.command("CLIENT", "PAUSE", "1000");
    List<CompletableFuture<HttpResponse<String>>> responses =
        IntStream.range(0, 2 * CLIENTS)
            .mapToObj(i -> app.send("GET", "/playground/leaky-bucket?run=" + round + i / 2))
            .toList();

    assertThat(responses.stream().map(CompletableFuture::join))
        .allMatch(response -> response.statusCode() == 204)
        .allMatch(response -> response.headers().firstValue("X-RateLimit-Limit").isPresent());
  }

  private List<RecordedEvent> pinsDuring(Runnable work) throws IOException {
    Path file = directory.resolve("pins.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.VirtualThreadPinned").withoutThreshold().withStackTrace();
      recording.start();
      work.run();
      recording.dump(file);
    }
    return RecordingFile.readAllEvents(file);
  }

  /** The innermost class outside the JDK. */
  private static String blockedIn(RecordedEvent pin) {
    return pin.getStackTrace().getFrames().stream()
        .map(frame -> frame.getMethod().getType().getName())
        .filter(type -> !type.matches("(java|jdk|sun)\\..*"))
        .findFirst()
        .orElse("");
  }
}
