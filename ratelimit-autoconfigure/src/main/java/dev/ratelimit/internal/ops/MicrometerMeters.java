package dev.ratelimit.internal.ops;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.rule.Outcome;
import dev.ratelimit.internal.rule.OutcomeCounter;
import dev.ratelimit.internal.store.memory.MemoryStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Registers every meter up front, so that an alert sees the first failure as an increase. */
public final class MicrometerMeters implements Meters {

  private final MeterRegistry registry;
  private final Timer latency;

  public MicrometerMeters(MeterRegistry registry) {
    this.registry = registry;
    latency =
        Timer.builder("ratelimit.store.latency")
            .description("Time of one call to the shared store, which may carry many decisions")
            .register(registry);
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // on every request
  public OutcomeCounter counterOf(String rule) {
    Counter[] counters =
        Arrays.stream(Outcome.values()).map(each -> counter(rule, each)).toArray(Counter[]::new);
    return outcome -> counters[outcome.ordinal()].increment();
  }

  private Counter counter(String rule, Outcome outcome) {
    Counter.Builder counter =
        outcome == Outcome.LOCAL_FALLBACK
            ? Counter.builder("ratelimit.fallbacks")
                .description("Decisions made in memory in place of the shared store")
            : Counter.builder("ratelimit.decisions")
                .description("Rate limit decisions")
                .tag("outcome", Names.of(outcome));
    return counter.tag("rule", rule).register(registry);
  }

  @Override
  public void storeCallTook(long nanos) {
    latency.record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void watch(BooleanSupplier storeIsUp, MemoryStore memory) {
    Gauge.builder("ratelimit.store.up", () -> storeIsUp.getAsBoolean() ? 1 : 0)
        .description("1 while the whole store answers")
        .register(registry);
    Gauge.builder("ratelimit.keys", memory::size)
        .description("Keys held in this instance's memory")
        .register(registry);
    Gauge.builder("ratelimit.memory.used", memory::usedShare)
        .description("The share of the memory store's room in use; from 1 on, it is full")
        .register(registry);
    FunctionCounter.builder("ratelimit.memory.evictions", memory, MemoryStore::evictions)
        .description("Keys forgotten for lack of room, before they had recovered")
        .register(registry);
  }
}
