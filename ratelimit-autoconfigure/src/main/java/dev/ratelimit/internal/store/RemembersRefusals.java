package dev.ratelimit.internal.store;

import dev.ratelimit.store.Charge;

/** A store that may repeat a refusal without asking again. */
public interface RemembersRefusals {

  /** The refusal of this charge may end at any moment, through any instance. */
  void forgetRefusal(Charge charge);
}
