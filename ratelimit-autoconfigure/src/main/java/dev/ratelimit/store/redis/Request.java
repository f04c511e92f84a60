package dev.ratelimit.store.redis;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One caller's work for Redis, and the future that it waits on. */
final class Request extends CompletableFuture<List<Decision>> {

  /** The script knows these by number. A check is an acquire whose charge does not take. */
  enum Operation {
    ACQUIRE(1),
    CHECK(2),
    REFUND(3),
    RESET(4),
    PROBE(5);

    final int code;

    Operation(int code) {
      this.code = code;
    }
  }

  final Operation operation;
  final List<Charge> charges;

  final long receipt;

  /** The lane's tick when this request arrived. */
  long arrivedAt;

  Request(Operation operation, List<Charge> charges, long receipt) {
    this.operation = operation;
    this.charges = charges;
    this.receipt = receipt;
  }

  /** The client's key, which in a Cluster all the charges share. */
  String clientKey() {
    return charges.get(0).key();
  }
}
