package dev.ratelimit.bench;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import jakarta.servlet.Filter;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;

/** This limiter in a Spring application, through one of the ways that users call it. */
final class Ours implements Contestant {

  private static final int ASYNC_IN_FLIGHT = 64;

  /** A bean as an application would write it. */
  static class Service {

    @RateLimited(App.RULE)
    boolean byRequest() {
      return true;
    }
  }

  /** Apart, since a key on a global rule stops start-up. */
  static class KeyedService {
    @RateLimited(value = App.RULE, key = "#tenant")
    boolean byExpression(String tenant) {
      return !tenant.isEmpty();
    }
  }

  /** Likewise an actual cost on a rule for calls in flight. */
  static class SettlingService {
    @RateLimited(value = App.RULE, key = "#tenant", actualCost = "#result")
    long settling(String tenant) {
      return tenant.isEmpty() ? 0 : Metering.ACTUAL;
    }
  }

  private final Workload workload;
  private final String via;
  private final ConfigurableApplicationContext context;
  private final RateLimiter limiter;

  Ours(Workload workload) throws Exception {
    this.workload = workload;
    via = workload.get("via", "api");
    Class<?> keyed = workload.has("settle") ? SettlingService.class : KeyedService.class;
    Class<?> bean = via.equals("expression") ? keyed : Service.class;
    context = App.start(workload, via.equals("filter") || via.equals("annotation"), bean);
    limiter = context.getBean(RateLimiter.class);
    Metering.addOverrides(workload, limiter);
  }

  @Override
  public boolean admits(String key) {
    return limiter.tryAcquire(App.RULE, key).allowed();
  }

  @Override
  public Contestant forOneThread() {
    return switch (via) {
      case "api" -> Metering.reserves(workload) ? this::reserves : this;
      case "async" -> pipelined();
      case "expression" -> {
        if (workload.has("settle")) {
          SettlingService service = context.getBean(SettlingService.class);
          yield key -> service.settling(key) > 0;
        }
        yield context.getBean(KeyedService.class)::byExpression;
      }
      case "constant" -> {
        Service service = context.getBean(Service.class);
        yield key -> service.byRequest();
      }
      case "annotation" ->
          new ReusedExchange(workload).around(context.getBean(Service.class)::byRequest);
      case "filter" ->
          new ReusedExchange(workload)
              .through(
                  context.getBean("rateLimitFilterBeforeSecurity", Filter.class),
                  context.getBean("rateLimitFilterAfterSecurity", Filter.class));
      default -> throw new IllegalArgumentException("No such interface: " + via);
    };
  }

  @Override
  public void admitAll(String[] keys) {
    for (int from = 0; from < keys.length; from += 500) {
      Arrays.stream(keys, from, Math.min(from + 500, keys.length))
          .map(key -> limiter.tryAcquireAsync(App.RULE, key))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  private boolean reserves(String key) {
    try (Reservation reservation = limiter.reserve(App.RULE, key)) {
      reservation.settle(Metering.ACTUAL);
      return reservation.allowed();
    }
  }

  /** Keeps many decisions in flight, and reports the oldest. */
  private Contestant pipelined() {
    Queue<CompletableFuture<Decision>> inFlight = new ArrayDeque<>();
    return key -> {
      inFlight.add(limiter.tryAcquireAsync(App.RULE, key));
      return inFlight.size() < ASYNC_IN_FLIGHT || inFlight.remove().join().allowed();
    };
  }

  @Override
  public void close() {
    long voided = App.voidDecisions(context);
    context.close();
    Assert.state(voided == 0, () -> "Void: " + voided + " decisions were not the store's");
  }
}
