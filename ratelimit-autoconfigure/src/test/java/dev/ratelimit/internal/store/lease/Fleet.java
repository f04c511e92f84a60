package dev.ratelimit.internal.store.lease;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.test.SettableClock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Instances that lease from one store, all on one thread, so that a seed repeats. A block takes a
 * millisecond to reach the store and another to come back.
 */
final class Fleet implements RateLimitStore {

  /** Requests that waited for the store. */
  long direct;

  /** Blocks asked for, and refunds. */
  long inBackground;

  private final RateLimitStore store;
  private final SettableClock clock;
  private final List<Leases> instances;
  private final LeaseSize size;
  private final Queue<Runnable> onTheWire = new ArrayDeque<>();
  private final List<Long> admittedAt = new ArrayList<>();

  Fleet(int count, LeaseSize size, RateLimitStore store, SettableClock clock) {
    this.store = store;
    this.clock = clock;
    this.size = size;
    instances = Stream.generate(() -> new Leases(this, clock, false)).limit(count).toList();
  }

  /** A request, the way that the engine makes it. */
  Decision ask(int instance, Charge charge) {
    LeasingStore leasing = instances.get(instance).storeFor(size);
    Decision decision = size.isNone() ? null : leasing.spend(charge);
    if (decision == null) {
      direct++;
      decision = store.acquire(List.of(charge)).join().get(0);
      if (decision.allowed() && !size.isNone()) {
        leasing.saw(charge, decision);
      }
    }
    for (long permit = 0; decision.allowed() && permit < charge.cost(); permit++) {
      admittedAt.add(clock.millis());
    }
    return decision;
  }

  void pass(long millis) {
    for (long left = millis; left > 0; left--) {
      clock.advance(Duration.ofMillis(1));
      for (int due = onTheWire.size(); due > 0; due--) {
        onTheWire.remove().run();
      }
      if (clock.millis() % 20 == 0) {
        instances.forEach(Leases::sweep);
      }
    }
  }

  long admitted() {
    return admittedAt.size();
  }

  long mostAdmittedInAny(long spanMillis) {
    int most = 0;
    for (int first = 0, last = 0; last < admittedAt.size(); last++) {
      while (admittedAt.get(first) <= admittedAt.get(last) - spanMillis) {
        first++;
      }
      most = Math.max(most, last - first + 1);
    }
    return most;
  }

  int leases() {
    return instances.stream().mapToInt(Leases::size).sum();
  }

  private <T> CompletableFuture<T> send(Supplier<T> call) {
    inBackground++;
    var reply = new CompletableFuture<T>();
    onTheWire.add(
        () -> {
          T answer = call.get();
          onTheWire.add(() -> reply.complete(answer));
        });
    return reply;
  }

  @Override
  public CompletableFuture<List<Decision>> acquire(List<Charge> charges) {
    return send(() -> store.acquire(charges).join());
  }

  @Override
  public CompletableFuture<?> refund(Charge charge, long receipt) {
    return send(() -> store.refund(charge, receipt).join());
  }

  @Override
  public CompletableFuture<?> reset(Charge charge) {
    return store.reset(charge);
  }

  @Override
  public void clear() {
    store.clear();
  }
}
