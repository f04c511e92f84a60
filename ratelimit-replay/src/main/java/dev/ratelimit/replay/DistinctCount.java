package dev.ratelimit.replay;

import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * Counts different strings in bounded memory, by adaptive sampling: it keeps the hashes that end in
 * {@code level} zero bits, and raises the level whenever there are too many. Until then it is
 * exact; after that the standard error is under 0.5%.
 */
final class DistinctCount {

  private static final int CAPACITY = 100_000;
  private static final long FNV_PRIME = 0x100000001b3L;

  private final Set<Long> sample = new HashSet<>();
  private int level;

  void add(String value) {
    long hash = hash(value);
    if (isSampled(hash) && sample.add(hash) && sample.size() > CAPACITY) {
      level++;
      sample.removeIf(kept -> !isSampled(kept));
    }
  }

  private boolean isSampled(long hash) {
    return Long.numberOfTrailingZeros(hash) >= level;
  }

  /** The 32 bits of {@link String#hashCode} would collide well within the capacity. */
  private static long hash(String value) {
    long hash = value.length();
    for (int i = 0; i < value.length(); i++) {
      hash = (hash ^ value.charAt(i)) * FNV_PRIME;
    }
    return new SplittableRandom(hash).nextLong();
  }

  /** The count, after a tilde if it is an estimate. */
  @Override
  public String toString() {
    return (level == 0 ? "" : "~") + ((long) sample.size() << level);
  }
}
