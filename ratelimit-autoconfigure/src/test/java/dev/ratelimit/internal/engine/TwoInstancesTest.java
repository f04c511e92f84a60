package dev.ratelimit.internal.engine;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random calls on two instances that share a store, against plain bookkeeping. */
class TwoInstancesTest {

  private static final int IN_FLIGHT = 5;
  private static final long TOKENS = 1_000_000_000;
  private static final Duration WINDOW = ofSeconds(30);
  private static final String RULES =
      """
      streams algorithm=concurrency limit=5 key=user-id
      tokens limit=1000000000 window=1d key=user-id cost=100
      monthly limit=1000000000 window=month key=user-id cost=100
      """;

  private static final class Call {
    CallReservation reservation;
    LimitedContext instance;
    boolean settled;
  }

  private final List<LimitedContext> instances = new ArrayList<>();
  private final List<Call> running = new ArrayList<>();

  /** When each permit of a crashed instance is back at the latest. */
  private final List<Long> orphans = new ArrayList<>();

  private long spent;

  @AfterEach
  void stop() {
    instances.forEach(LimitedContext::close);
  }

  @ParameterizedTest
  @CsvSource({"redis, 1", "redis, 2", "jdbc, 3"})
  void nothingIsOverAdmittedOrLost(String store, long seed) {
    var random = new Random(seed);
    instances.add(new LimitedContext(store, RULES));
    instances.add(instances.get(0).anotherInstance());
    SettableClock clock = instances.get(0).clock;
    int admitted = 0;
    int crashes = 0;
    for (int step = 1; step <= 400; step++) {
      LimitedContext instance = instances.get(random.nextInt(2));
      int dice = random.nextInt(10);
      if (step % 100 == 0) {
        crashes += crash(instance);
      } else if (dice < 5) {
        admitted += reserve(instance) ? 1 : 0;
      } else if (dice < 9 && !running.isEmpty()) {
        act(running.get(random.nextInt(running.size())), random);
      } else {
        clock.advance(ofMillis(random.nextInt(15_000)));
        instances.forEach(each -> each.bean(Engine.class).renewals.renewDue().join());
        orphans.removeIf(backAt -> backAt <= clock.millis());
      }
      // Nobody waits for a release, but an instance's own later call comes after it.
      instances.forEach(each -> each.limiter.peek("streams", "a"));
      assertThat(IN_FLIGHT - instances.get(0).limiter.peek("streams", "a").remaining())
          .as("permits held at step %d", step)
          .isBetween((long) running.size(), (long) running.size() + orphans.size());
      assertThat(running).hasSizeLessThanOrEqualTo(IN_FLIGHT);
      for (String rule : List.of("tokens", "monthly")) {
        assertThat(TOKENS - instances.get(0).limiter.peek(rule, "a").remaining())
            .as("%s at step %d", rule, step)
            .isEqualTo(spent);
      }
    }
    assertThat(admitted).isGreaterThan(30);
    assertThat(crashes).as("permits that crashes left behind").isPositive();
  }

  private boolean reserve(LimitedContext instance) {
    var call = new Call();
    call.instance = instance;
    call.reservation = instance.bean(Engine.class).open(false);
    List<Claim> claims =
        Stream.of("streams", "tokens", "monthly").map(rule -> instance.claim(rule, "a")).toList();
    if (call.reservation.charge(claims).join().refusal() != null) {
      assertThat(running.size() + orphans.size()).isGreaterThanOrEqualTo(IN_FLIGHT);
      return false;
    }
    spent += 100;
    return running.add(call);
  }

  private void act(Call call, Random random) {
    int dice = random.nextInt(4);
    if (dice < 2) {
      long actual = random.nextInt(300);
      call.reservation.settle("tokens", actual);
      call.reservation.settle("monthly", actual);
      spent += call.settled ? 0 : actual - 100;
      call.settled = true;
      return;
    }
    if (dice == 2) {
      call.reservation.cancel();
      spent -= call.settled ? 0 : 100;
    }
    call.reservation.close();
    running.remove(call);
  }

  /** The instance stops with its calls still open, and another takes its place. */
  private int crash(LimitedContext instance) {
    List<Call> lost = running.stream().filter(call -> call.instance.equals(instance)).toList();
    lost.forEach(call -> orphans.add(instance.clock.millis() + WINDOW.toMillis()));
    running.removeAll(lost);
    instance.close();
    instances.set(instances.indexOf(instance), instance.anotherInstance());
    return lost.size();
  }
}
