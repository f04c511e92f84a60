package dev.ratelimit.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import dev.ratelimit.testsupport.SqlDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class SqlStallTest {

  private static final Duration TIMEOUT = Duration.ofSeconds(1);
  private static final Charge CHARGE =
      new Charge(
          new Keyspace("api", BuiltInAlgorithm.SLIDING_WINDOW),
          "a",
          SqlInstance.TEN_A_YEAR,
          1,
          true);

  @Test
  void aStarvedThreadIsNoOutage() {
    try (var instance = SqlInstance.on(SqlDatabase.POSTGRESQL).timeout(TIMEOUT).start()) {
      var spinning = new CompletableFuture<Boolean>();
      var enough = new CompletableFuture<Boolean>();
      var work =
          CompletableFuture.runAsync(
              () ->
                  instance.inSession(
                      session -> {
                        spinning.complete(true);
                        while (!enough.isDone()) {
                          Thread.onSpinWait();
                        }
                        return true;
                      }));
      spinning.join();
      var unused = enough.completeOnTimeout(true, 2 * TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);

      assertThat(instance.store().acquire(List.of(CHARGE)).join().get(0).allowed()).isTrue();
      work.join();
    }
  }
}
