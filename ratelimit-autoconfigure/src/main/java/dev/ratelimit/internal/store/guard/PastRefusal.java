package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;

/** A refusal that a store gave, to be repeated until a time on the application's clock. */
record PastRefusal(Charge charge, Decision decision, long answeredAt, long until) {

  /** The same refusal with its times counted down. */
  Decision at(long now) {
    long passed = now - answeredAt;
    return new Decision(
        decision.status(),
        decision.limit(),
        decision.remaining(),
        Math.max(1, decision.waitMillis() - passed),
        Math.max(0, decision.resetMillis() - passed),
        decision.decidedAt() + passed,
        0);
  }
}
