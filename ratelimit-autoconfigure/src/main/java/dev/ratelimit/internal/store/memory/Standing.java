package dev.ratelimit.internal.store.memory;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.store.Charge;

/**
 * What {@link Usage#standing} holds: how much forgetting the key would give away, and the
 * generation of its rule in which it was last seen. It is packed so that a key stays one small
 * object.
 */
final class Standing {

  /** A stand-in for a key that the store does not hold. */
  static final int NOT_HELD = 0;

  static final int LIGHT = 1;

  /** Half of the quota is used. */
  static final int HEAVY = 2;

  /** Its last request was refused, or would be if it came again. */
  static final int LOCKED_OUT = 3;

  private static final int LEVEL_BITS = 2;

  private Standing() {}

  static int levelAfter(Charge charge, Decision decision) {
    if (decision.remaining() < charge.cost() || !decision.allowed()) {
      return LOCKED_OUT;
    }
    return 2 * decision.remaining() <= charge.quota().burst() ? HEAVY : LIGHT;
  }

  static void set(Usage usage, int level, int generation) {
    usage.standing = (short) (generation << LEVEL_BITS | level);
  }

  static int level(Usage usage) {
    return usage.standing & ((1 << LEVEL_BITS) - 1);
  }

  /** Generations wrap, so a very old key may briefly pass for a recent one. */
  static int generationsUnseen(Usage usage, int generation) {
    return (generation - (usage.standing >> LEVEL_BITS)) & (0xffff >> LEVEL_BITS);
  }
}
