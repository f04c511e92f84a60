package dev.ratelimit.algorithm;

/**
 * What one key has used, and the arithmetic on it. Record what was used rather than what is left,
 * so that a changed limit applies at once.
 *
 * <p>The store makes one call at a time. Only {@link #take}, {@link #force}, {@link #giveBack} and
 * {@link #renew} may change the state. {@code now} is in milliseconds since the epoch and may step
 * back, which must grant nothing.
 */
public abstract class Usage {

  /** The store's own note, kept here so that a key costs one object. Leave it alone. */
  public long expiresAt;

  /** The memory store's own note, like {@link #expiresAt}. */
  public short standing;

  /** How many single permits could be taken now; never negative. */
  public abstract long available(Quota quota, long now);

  /**
   * How long until this many permits (at most the burst) can be taken at once; 0 if they can now.
   * Once the whole burst can be, the key must be as good as new: the store then drops it.
   */
  public abstract long millisUntil(Quota quota, long now, long permits);

  /** Takes permits that fit, and returns a receipt below 2^53 for {@link #giveBack}. */
  public abstract long take(Quota quota, long now, long permits);

  /** Takes permits that need not fit. It is called only if {@link Algorithm#takesDebt}. */
  public long force(Quota quota, long now, long permits) {
    return take(quota, now, permits);
  }

  /** Undoes all or part of a {@link #take}, as far as it still counts against the key. */
  public abstract void giveBack(Quota quota, long now, long permits, long receipt);

  /** Holds a running call's permits for another window, even if the store has since lost them. */
  public void renew(Quota quota, long now, long permits, long receipt) {}

  /** How long a request admitted now must be held. */
  public long delay(Quota quota, long now) {
    return 0;
  }

  /** The heap that this state holds beyond one small object, for the memory store's bound. */
  public long extraBytes() {
    return 0;
  }
}
