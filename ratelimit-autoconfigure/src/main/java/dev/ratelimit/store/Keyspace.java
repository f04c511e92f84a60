package dev.ratelimit.store;

import dev.ratelimit.algorithm.Algorithm;

/**
 * The keys of one rule. It leaves out the limit, so a changed limit keeps what was used, while
 * another algorithm or window starts afresh.
 *
 * @param id names the rule, the algorithm and the window, alike on every instance
 * @param algorithm the arithmetic on these keys
 */
public record Keyspace(String id, Algorithm algorithm) {

  /** The keyspace of a rule with the named algorithm and the given window. */
  public static Keyspace of(
      String rule, String algorithmName, Algorithm algorithm, long windowMillis) {
    return new Keyspace(rule + ":" + algorithmName + ":" + windowMillis, algorithm);
  }
}
