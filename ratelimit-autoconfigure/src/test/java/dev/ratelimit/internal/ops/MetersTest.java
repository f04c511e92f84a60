package dev.ratelimit.internal.ops;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.SharedRedis;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
class MetersTest {

  private final SimpleMeterRegistry registry = new SimpleMeterRegistry();

  private ApplicationContextRunner app(String... rules) {
    return new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                RateLimitAutoConfiguration.class, DataRedisAutoConfiguration.class))
        .withBean(MeterRegistry.class, () -> registry)
        .withPropertyValues(
            Arrays.stream(rules)
                .flatMap(rule -> Stream.of(rule + ".limit=2", rule + ".window=1h"))
                .map("ratelimit.rules."::concat)
                .toArray(String[]::new));
  }

  private static void callThrice(ApplicationContext context, String... rules) {
    for (String rule : rules) {
      for (int i = 0; i < 3; i++) {
        context.getBean(RateLimiter.class).tryAcquire(rule, "secret");
      }
    }
  }

  /** The counters above zero. */
  private List<String> decisions() {
    return registry.get("ratelimit.decisions").counters().stream()
        .filter(counter -> counter.count() > 0)
        .map(
            each ->
                each.getId().getTag("rule")
                    + " "
                    + each.getId().getTag("outcome")
                    + " "
                    + (long) each.count())
        .toList();
  }

  private List<String> meters() {
    return registry.getMeters().stream()
        .map(meter -> meter.getId().getName() + meter.getId().getTags())
        .toList();
  }

  @Test
  void everyMeterExistsFromTheStartAndKeysAddNone() {
    app("api")
        .run(
            context -> {
              List<String> atStart = meters();
              assertThat(atStart)
                  .containsExactlyInAnyOrder(
                      "ratelimit.decisions[tag(outcome=allowed), tag(rule=api)]",
                      "ratelimit.decisions[tag(outcome=denied), tag(rule=api)]",
                      "ratelimit.decisions[tag(outcome=shadow-denied), tag(rule=api)]",
                      "ratelimit.decisions[tag(outcome=failed-open), tag(rule=api)]",
                      "ratelimit.decisions[tag(outcome=failed-closed), tag(rule=api)]",
                      "ratelimit.fallbacks[tag(rule=api)]",
                      "ratelimit.store.up[]",
                      "ratelimit.store.latency[]",
                      "ratelimit.memory.used[]",
                      "ratelimit.memory.evictions[]",
                      "ratelimit.keys[]");
              for (int key = 0; key < 500; key++) {
                context.getBean(RateLimiter.class).tryAcquire("api", "key" + key);
              }
              assertThat(meters()).containsExactlyInAnyOrderElementsOf(atStart);
              assertThat(registry.get("ratelimit.keys").gauge().value()).isEqualTo(500);
            });
  }

  @Test
  void countsAndTimesDecisionsOnRedis() {
    app("api", "trial")
        .withPropertyValues(
            "ratelimit.store=redis",
            "ratelimit.redis.timeout=30s",
            "ratelimit.rules.trial.mode=shadow",
            "spring.application.name=" + UUID.randomUUID(),
            "spring.data.redis.host=" + SharedRedis.host(),
            "spring.data.redis.port=" + SharedRedis.port())
        .run(
            context -> {
              callThrice(context, "api", "trial");
              assertThat(decisions())
                  .containsExactlyInAnyOrder(
                      "api allowed 2", "api denied 1", "trial allowed 2", "trial shadow-denied 1");
              assertThat(registry.get("ratelimit.store.up").gauge().value()).isEqualTo(1);
              assertThat(registry.get("ratelimit.store.latency").timer().count())
                  .isGreaterThanOrEqualTo(4);
            });
  }

  @Test
  void countsEachFailurePolicy() {
    app("open", "closed", "local")
        .withPropertyValues(
            "ratelimit.store=redis",
            "ratelimit.rules.closed.failure-policy=closed",
            "ratelimit.rules.open.failure-policy=open",
            "spring.data.redis.host=" + Ports.LOOPBACK,
            "spring.data.redis.port=" + Ports.free())
        .run(
            context -> {
              Poll.until(
                  "the store is down",
                  () -> registry.get("ratelimit.store.up").gauge().value() == 0);
              callThrice(context, "open", "closed", "local");
              assertThat(decisions())
                  .containsExactlyInAnyOrder(
                      "open failed-open 3",
                      "closed failed-closed 3",
                      "local allowed 2",
                      "local denied 1");
              assertThat(registry.get("ratelimit.fallbacks").tag("rule", "local").counter().count())
                  .isEqualTo(3);
            });
  }

  @Test
  void aFullMemoryStoreSaysSoInItsMetersAndOnceInTheLog(CapturedOutput log) {
    app("api")
        .withPropertyValues("ratelimit.memory.max-keys=100")
        .run(
            context -> {
              RateLimiter limiter = context.getBean(RateLimiter.class);
              IntStream.range(0, 50).forEach(key -> limiter.tryAcquire("api", "early" + key));
              assertThat(registry.get("ratelimit.memory.used").gauge().value()).isEqualTo(0.5);
              assertThat(log).doesNotContain("is full");

              IntStream.range(0, 80).forEach(key -> limiter.tryAcquire("api", "late" + key));
              assertThat(registry.get("ratelimit.memory.used").gauge().value()).isOne();
              assertThat(registry.get("ratelimit.memory.evictions").functionCounter().count())
                  .isEqualTo(30);
              assertThat(log).containsOnlyOnce("The memory store is full").contains("for 'api:");
            });
  }
}
