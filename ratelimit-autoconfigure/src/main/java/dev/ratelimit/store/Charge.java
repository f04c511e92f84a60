package dev.ratelimit.store;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Digests;

/**
 * Permits asked of one key.
 *
 * @param keyspace whose key it is
 * @param key the client's key, possibly a secret; one above 64 characters is replaced by a digest
 * @param quota the numbers that apply to this key
 * @param cost how many permits must fit
 * @param takes false to ask only whether they fit
 */
public record Charge(Keyspace keyspace, String key, Quota quota, long cost, boolean takes) {

  private static final int MAX_KEY_LENGTH = 64;

  /** Bounds the key, so that a caller cannot choose how much memory it costs. */
  public Charge {
    if (key.length() > MAX_KEY_LENGTH) {
      key = "\0#" + Digests.of(key, 32);
    }
  }

  /** Whether no amount of waiting makes room for this charge. */
  public boolean neverFits() {
    return cost > quota.burst() || quota.limit() == 0;
  }

  /** The status of this charge if it does not fit. */
  public Decision.Status refusal() {
    return neverFits() ? Decision.Status.NEVER_FITS : Decision.Status.REFUSED;
  }

  /** Whether this changes the key's usage, if it fits. */
  public boolean mayWrite() {
    return takes && cost > 0 && !neverFits();
  }

  /** The same charge for another number of permits. */
  public Charge withCost(long permits) {
    return new Charge(keyspace, key, quota, permits, takes);
  }

  /** The same charge as a question. */
  public Charge asCheck() {
    return new Charge(keyspace, key, quota, cost, false);
  }

  /** Whether both charges draw on the same usage. */
  public boolean sharesKeyWith(Charge other) {
    return key.equals(other.key) && keyspace.id().equals(other.keyspace.id());
  }

  @Override
  public String toString() {
    return "Charge[" + keyspace.id() + ", cost=" + cost + "]";
  }
}
