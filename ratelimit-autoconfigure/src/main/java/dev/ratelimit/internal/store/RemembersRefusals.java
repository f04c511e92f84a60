package dev.ratelimit.internal.store;

import dev.ratelimit.store.Charge;

/** A store that may repeat a refusal without asking again. */
public interface RemembersRefusals {

  /**
   * Stops repeating this charge's refusal, which a refund on any instance may end at any moment.
   */
  void forgetRefusal(Charge charge);
}
