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
  PROBE(6);

  final int code;

  ScriptOperation(int code) {
    this.code = code;
  }

  static ScriptOperation of(Request request, Charge charge) {
    return switch (request.operation) {
      case ACQUIRE -> charge.mayWrite() ? TAKE : charge.neverFits() ? NEVER_FITS : CHECK;
      case REFUND -> REFUND;
      case RESET -> RESET;
      case PROBE -> PROBE;
      case RENEW -> throw new UnsupportedOperationException("renew");
    };
  }
}
