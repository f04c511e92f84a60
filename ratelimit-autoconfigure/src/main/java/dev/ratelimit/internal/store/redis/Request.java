package dev.ratelimit.internal.store.redis;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One caller's work for Redis, and the future that it waits on. */
final class Request extends CompletableFuture<List<Decision>> {

  /**
   * The script knows these by number. CHECK and NEVER_FITS are for single charges of an acquire.
   */
  enum Operation {
    ACQUIRE(1),
    CHECK(2),
    NEVER_FITS(3),
    REFUND(4),
    RESET(5),
    PROBE(6);

    final int code;

    Operation(int code) {
      this.code = code;
    }
  }

  private static final int YIELDS_IN_CROWD = 5;

  final Operation operation;
  final List<Charge> charges;

  final long receipt;

  /** The lane's tick when this request arrived. */
  long arrivedAt;

  /** See {@link Batching#isCrowded}. Only the caller's thread uses this. */
  boolean inCrowd;

  Request(Operation operation, List<Charge> charges, long receipt) {
    this.operation = operation;
    this.charges = charges;
    this.receipt = receipt;
  }

  /**
   * In a crowd the answer often comes while the other callers take a turn, and giving way to them
   * costs less than sleeping and being woken.
   */
  @Override
  @SuppressWarnings("ThreadPriorityCheck") // only speed depends on the scheduler
  public List<Decision> join() {
    for (int turn = 0; inCrowd && turn < YIELDS_IN_CROWD && !isDone(); turn++) {
      Thread.yield();
    }
    return super.join();
  }

  /** What the script is to do with one of the charges. */
  Operation operationOn(Charge charge) {
    if (operation != Operation.ACQUIRE || charge.mayWrite()) {
      return operation;
    }
    return charge.neverFits() ? Operation.NEVER_FITS : Operation.CHECK;
  }

  /** The client's key, which in a Cluster all the charges share. */
  String clientKey() {
    return charges.get(0).key();
  }
}
