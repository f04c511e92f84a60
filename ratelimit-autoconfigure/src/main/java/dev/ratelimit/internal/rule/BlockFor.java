package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;

/**
 * A rule's {@code block-for}, built from ordinary charges so that it works on any store. A block is
 * a limit of one per block time: taking that permit starts it, and every request checks that it is
 * free.
 *
 * @param blocks the keys' blocks
 * @param millis how long one lasts
 */
public record BlockFor(Keyspace blocks, long millis) {

  /** The question whether a key is blocked. */
  public Charge check(String key) {
    return new Charge(blocks, key, Quota.of(1, millis), 1, false);
  }

  /**
   * The charge that starts a key's block.
   *
   * <p>Its max-wait of 1 does nothing but make its quota differ from that of {@link #check}. The
   * guard remembers refusals by quota. It would otherwise answer checks with a refused start, and
   * callers would hear the block's wait even where the rule's own is longer.
   */
  public Charge start(String key) {
    return new Charge(blocks, key, new Quota(1, millis, 1, 1), 1, true);
  }
}
