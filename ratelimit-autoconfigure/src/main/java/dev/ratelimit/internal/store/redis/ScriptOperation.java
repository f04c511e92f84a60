package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.store.Charge;

/** What the script is to do with one charge. It knows these by number. */
enum ScriptOperation {
  TAKE(1),
  CHECK(2),
  NEVER_FITS(3),
  REFUND(4),
  RESET(5),
  PROBE(6),
  FORCE(7),
  RENEW(8);

  final int code;

  ScriptOperation(int code) {
    this.code = code;
  }

  static ScriptOperation of(Request request, Charge charge) {
    return switch (request.operation) {
      case ACQUIRE -> toAcquire(charge);
      case REFUND -> REFUND;
      case RESET -> RESET;
      case PROBE -> PROBE;
      case RENEW -> RENEW;
    };
  }

  private static ScriptOperation toAcquire(Charge charge) {
    if (charge.mayWrite()) {
      return charge.forces() ? FORCE : TAKE;
    }
    return charge.neverFits() ? NEVER_FITS : CHECK;
  }
}
