package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.store.Charge;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A shared store over memory, whose test says when it takes, answers and fails. */
final class SteppedStore implements SharedStore {

  /** What it has run, probes aside, as in "REFUND 2" or "FORCE 5". */
  final List<String> ran = new CopyOnWriteArrayList<>();

  /** While this is set, requests stay in their lane. */
  volatile boolean stalled;

  /** While this is set, every call fails before it is run. */
  volatile boolean unreachable;

  /** The lane of the last request other than a probe. */
  volatile Lane lane;

  private final MemoryStore memory;
  private final Duration timeout;

  SteppedStore(RateLimitClock clock, Duration timeout) {
    memory = new MemoryStore(clock, 1_000_000);
    this.timeout = timeout;
  }

  @Override
  public Duration timeout() {
    return timeout;
  }

  @Override
  public Sender connect(Lane own, boolean afterFailure) {
    return new Sender() {
      @Override
      public void send(Request request) {
        if (request.operation != Request.Operation.PROBE) {
          lane = own;
        }
        own.enqueue(request);
        if (!stalled) {
          run(own, own.take(1000));
        }
      }

      @Override
      public void close() {}
    };
  }

  void run(Lane from, List<Request> batch) {
    if (unreachable && !batch.isEmpty()) {
      from.failedBeforeRunning(batch, new IllegalStateException("unreachable"));
      return;
    }
    from.replied(1);
    batch.forEach(request -> request.answer(run(request)));
  }

  List<Decision> run(Request request) {
    Charge charge = request.charges.get(0);
    switch (request.operation) {
      case ACQUIRE -> {
        ran.add(charge.kind() + " " + charge.cost());
        return memory.acquire(request.charges).join();
      }
      case REFUND -> memory.refund(charge, request.receipt).join();
      case RESET -> memory.reset(charge).join();
      case RENEW -> {}
      case PROBE -> {
        return List.of();
      }
    }
    ran.add(request.operation + " " + charge.cost());
    return List.of();
  }

  @Override
  public boolean forces() {
    return true;
  }

  @Override
  public boolean renews() {
    return true;
  }

  @Override
  public void clear() {
    memory.clear();
  }

  @Override
  public void close() {
    memory.close();
  }
}
