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
 * @param kind what is done with them
 */
public record Charge(Keyspace keyspace, String key, Quota quota, long cost, Kind kind) {

  /** What a charge does. */
  public enum Kind {
    /** Asks only whether the permits fit. */
    CHECK,
    /** Takes them if they fit. */
    TAKE,
    /** Takes them even if they do not fit, which leaves a debt. Only a limit of 0 refuses it. */
    FORCE
  }

  private static final int MAX_KEY_LENGTH = 64;

  /**
   * Bounds the key, so that a caller cannot choose how much memory it costs, and keeps the numbers
   * where the algorithm is exact.
   */
  public Charge {
    long capacity = Math.max(quota.limit(), quota.burst());
    if (capacity > Quota.MAX_PERMITS && capacity > keyspace.algorithm().maxLimit()) {
      throw new IllegalArgumentException("the limit or burst is out of the algorithm's range");
    }
    if (kind == Kind.FORCE) {
      cost = Math.min(cost, Quota.MAX_CALENDAR_PERMITS);
    }
    if (key.length() > MAX_KEY_LENGTH) {
      key = "\0#" + Digests.of(key, 32);
    }
  }

  /** A charge that takes, or else one that checks. */
  public Charge(Keyspace keyspace, String key, Quota quota, long cost, boolean takes) {
    this(keyspace, key, quota, cost, takes ? Kind.TAKE : Kind.CHECK);
  }

  /** False if this asks only whether the permits fit. */
  public boolean takes() {
    return kind != Kind.CHECK;
  }

  /** Whether the permits are taken even if they do not fit. */
  public boolean forces() {
    return kind == Kind.FORCE;
  }

  /** Whether no amount of waiting makes room for this charge. */
  public boolean neverFits() {
    return (cost > quota.burst() && !forces()) || quota.limit() == 0;
  }

  /** The status of this charge if it does not fit. */
  public Decision.Status refusal() {
    return neverFits() ? Decision.Status.NEVER_FITS : Decision.Status.REFUSED;
  }

  /** Whether this changes the key's usage, if it fits. */
  public boolean mayWrite() {
    return takes() && cost > 0 && !neverFits();
  }

  /** The same charge for another number of permits. */
  public Charge withCost(long permits) {
    return new Charge(keyspace, key, quota, permits, kind);
  }

  /** The same charge as a question. */
  public Charge asCheck() {
    return new Charge(keyspace, key, quota, cost, false);
  }

  /** A charge on the same key for permits that are already spent. */
  public Charge forcing(long permits) {
    return new Charge(keyspace, key, quota, permits, Kind.FORCE);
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
