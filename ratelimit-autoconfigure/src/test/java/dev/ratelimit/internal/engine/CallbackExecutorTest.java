package dev.ratelimit.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallbackExecutorTest {

  @Test
  void everyTaskRunsThoughAllBeforeItBlock() throws Exception {
    int tasks = 50;
    var started = new CountDownLatch(tasks);
    var release = new Semaphore(0);
    try (var callbacks = new CallbackExecutor()) {
      for (int i = 0; i < tasks; i++) {
        callbacks.execute(
            () -> {
              started.countDown();
              release.acquireUninterruptibly();
            });
      }
      assertThat(started.await(30, TimeUnit.SECONDS)).isTrue();
    } finally {
      release.release(tasks);
    }
  }

  @Test
  void noTaskIsLostAmongManySendersOrToClosing() throws Exception {
    int tasks = 100_000;
    var done = new CountDownLatch(tasks);
    var callbacks = new CallbackExecutor();
    IntStream.range(0, tasks)
        .parallel()
        .forEach(
            i -> {
              if (i == tasks / 4) {
                callbacks.close();
              }
              callbacks.execute(done::countDown);
            });
    assertThat(done.await(30, TimeUnit.SECONDS)).isTrue();
  }
}
