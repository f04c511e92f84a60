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
  final String[] keyNames;
  final long receipt;

  /** The lane's tick when this request arrived. */
  long arrivedAt;

  Request(Operation operation, List<Charge> charges, KeyNames names, long receipt) {
    this.operation = operation;
    this.charges = charges;
    this.receipt = receipt;
    keyNames = new String[charges.size()];
    for (int i = 0; i < keyNames.length; i++) {
      keyNames[i] = names.of(charges.get(i));
    }
  }

  /** The client's key, which in a Cluster all the charges share. */
  String clientKey() {
    return charges.get(0).key();
  }
}
