package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Limit;
import dev.ratelimit.LimitResolver;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.engine.LimitedContext;
import dev.ratelimit.testsupport.Poll;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.annotation.KafkaListener;

/** What a listener waits for. The module annotation-tests has it on real brokers. */
class ListenerWaitsTest {

  static class Listener {

    @KafkaListener
    @RateLimited("queue")
    void patient() {}

    @KafkaListener
    @RateLimited(value = "queue", maxWait = "0")
    void impatient() {}
  }

  static class Batches {

    @KafkaListener
    @RateLimited(value = "records", cost = "#size")
    @RateLimited("queue")
    void listen(int size) {}
  }

  static class Operator implements LimitResolver {

    final AtomicInteger asked = new AtomicInteger();
    volatile long limit;

    @Override
    public Limit resolve(String rule, String key) {
      if (!rule.equals("queue")) {
        return null;
      }
      asked.incrementAndGet();
      return Limit.of(limit);
    }
  }

  @Test
  void aListenerOutlastsALimitOfZeroUnlessItHasAMaxWait() {
    try (var app =
        new LimitedContext("memory", "queue limit=1 window=1h", Listener.class, Operator.class)) {
      Operator operator = app.bean(Operator.class);
      CompletableFuture<Void> handled =
          CompletableFuture.runAsync(app.bean(Listener.class)::patient);
      Poll.until("it has asked again", () -> operator.asked.get() >= 2);
      assertThat(handled).isNotDone();
      assertThatThrownBy(app.bean(Listener.class)::impatient)
          .isInstanceOf(RateLimitExceededException.class);

      operator.limit = 1;

      assertThat(handled).succeedsWithin(Duration.ofMinutes(1));
    }
  }

  @Test
  void theFirstPartsOfABatchAreNotPaidAgainWhileAnotherRuleRefusesIt() {
    String rules = "queue limit=1 window=1h\nrecords limit=5 window=1m key=global";
    try (var app = new LimitedContext("memory", rules, Batches.class, Operator.class)) {
      Operator operator = app.bean(Operator.class);
      var handled = CompletableFuture.runAsync(() -> app.bean(Batches.class).listen(7));
      Poll.until("five are paid", () -> app.limiter.peek("records", null).remaining() == 0);
      app.clock.advance(Duration.ofMinutes(2));
      int asked = operator.asked.get();
      Poll.until("it has asked again", () -> operator.asked.get() > asked);

      operator.limit = 1;

      assertThat(handled).succeedsWithin(Duration.ofSeconds(20));
      assertThat(app.limiter.peek("records", null).remaining()).isEqualTo(3);
    }
  }
}
