package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/**
 * A bean that gives a key its own limit, ahead of any tier. It is asked on every decision, so it
 * should answer from memory. If it throws, the configured limit applies.
 */
@FunctionalInterface
public interface LimitResolver {

  /**
   * The key's limit under the rule, or null for the configured one.
   *
   * @param rule the rule's name
   * @param key the key, as {@link RateLimiter} takes it
   */
  @Nullable Limit resolve(String rule, String key);
}
