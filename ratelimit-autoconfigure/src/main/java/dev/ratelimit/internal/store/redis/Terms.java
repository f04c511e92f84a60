package dev.ratelimit.internal.store.redis;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Receipts;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.store.Charge;
import java.nio.ByteBuffer;

/**
 * All of a charge but its key, which most charges of a {@link Call} share.
 *
 * @param receipt of the admission to refund or renew; or for a new admission of permits in flight,
 *     since a script's random numbers may be the same on every run
 */
record Terms(Algorithm algorithm, ScriptOperation operation, Quota quota, long cost, long receipt) {

  /** How many period boundaries follow a calendar quota's terms, about half of them in the past. */
  private static final int BOUNDARIES = 6;

  static Terms of(Request request, Charge charge) {
    Algorithm algorithm = charge.keyspace().algorithm();
    boolean admits = request.operation == Request.Operation.ACQUIRE && charge.mayWrite();
    return new Terms(
        algorithm,
        ScriptOperation.of(request, charge),
        charge.quota(),
        charge.cost(),
        admits && algorithm.holdsInFlight() ? Receipts.random() : request.receipt);
  }

  int bytes() {
    int boundaries = algorithm instanceof CalendarWindow ? BOUNDARIES : 0;
    return 2 * Short.BYTES + (6 + boundaries) * Double.BYTES;
  }

  /** The script picks the period by its own time, which is expected near {@code roughTime}. */
  void write(ByteBuffer out, Script script, long roughTime) {
    out.putShort((short) script.numberOf(algorithm)).putShort((short) operation.code);
    // The sliding window paces nothing, and reads this as the life of a lease.
    long maxWait =
        algorithm == BuiltInAlgorithm.SLIDING_WINDOW ? quota.leaseMillis() : quota.maxWaitMillis();
    Call.put(out, quota.limit(), quota.windowMillis(), quota.burst(), maxWait);
    Call.put(out, cost, receipt);
    if (algorithm instanceof CalendarWindow calendar) {
      long boundary = roughTime - BOUNDARIES / 2 * calendar.nominalMillis();
      for (int i = 0; i < BOUNDARIES; i++) {
        boundary = calendar.endOfPeriodAt(boundary);
        Call.put(out, boundary);
      }
    }
  }
}
