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
   * The charge that starts a key's block. Its quota differs from the check's in a number that
   * blocks do not use. Otherwise a refused start would be remembered as the answer to the check,
   * and the rule's own wait, which may be the longer, would no longer be asked for.
   */
  public Charge start(String key) {
    return new Charge(blocks, key, new Quota(1, millis, 1, 1), 1, true);
  }
}
