package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import org.jspecify.annotations.Nullable;

/**
 * What one rule asks of one caller. {@link Claims} makes them all.
 *
 * @param charge null if the caller is unlimited
 * @param maxWaitMillis how long the caller waits for permits that do not fit yet
 * @param actualCost gives the cost to settle at when the call ends
 * @param bannedMillis how long the key's ban lasts, or 0
 */
public record Claim(
    Rule rule,
    Key key,
    @Nullable Charge charge,
    long maxWaitMillis,
    @Nullable Formula actualCost,
    long bannedMillis) {

  public long cost() {
    return charge == null ? 0 : charge.cost();
  }

  /** Whether both draw on the same usage. */
  public boolean sharesKeyWith(Claim other) {
    return key.stored().equals(other.key.stored())
        && rule.keyspace().id().equals(other.rule.keyspace().id());
  }

  public Claim withCost(long permits) {
    Charge changed = charge == null ? null : charge.withCost(permits);
    return new Claim(rule, key, changed, maxWaitMillis, actualCost, bannedMillis);
  }

  /** For a cost that is settled later: at least 1, since 0 is admitted whatever the key owes. */
  public Claim asEstimate() {
    return charge != null && cost() == 0 ? withCost(1) : this;
  }

  /** For a caller that waits this long in all, any pacing delay included. */
  public Claim waitingUpTo(long millis) {
    Charge bounded = charge;
    if (charge != null && rule.algorithm().paces() && millis < charge.quota().maxWaitMillis()) {
      Quota was = charge.quota();
      var quota = new Quota(was.limit(), was.windowMillis(), was.burst(), millis);
      bounded = new Charge(charge.keyspace(), charge.key(), quota, charge.cost(), charge.kind());
    }
    return new Claim(rule, key, bounded, millis, actualCost, bannedMillis);
  }
}
