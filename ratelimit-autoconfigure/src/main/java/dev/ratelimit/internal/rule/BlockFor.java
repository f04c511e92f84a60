package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import org.jspecify.annotations.Nullable;

/**
 * A rule's {@code block-for}, built from ordinary charges so that it works on any store. A block is
 * a limit of one per block time: taking that permit starts it, and every request checks that it is
 * free.
 *
 * @param blocks the keys' blocks
 * @param quota one permit per block time
 * @param settled where only some requests count, a second count of those that have ended so
 */
public record BlockFor(Keyspace blocks, Quota quota, @Nullable Keyspace settled) {

  /** The charge that starts a key's block. */
  public Charge start(String key) {
    return new Charge(blocks, key, quota, 1, true);
  }

  /** The same charge on the count of settled requests, if there is one. */
  public @Nullable Charge settled(Charge charge) {
    return settled == null
        ? null
        : new Charge(settled, charge.key(), charge.quota(), charge.cost(), true);
  }
}
