package dev.ratelimit.internal.store.lease;

import dev.ratelimit.algorithm.Quota;
import org.jspecify.annotations.Nullable;

/**
 * The value of {@code lease}.
 *
 * @param maxBlock the most permits to take at once
 */
public record LeaseSize(long maxBlock) {

  public static final LeaseSize NONE = new LeaseSize(0);

  /** Blocks as large as demand, but only from the first half of a key's limit. */
  public static final LeaseSize AUTO = new LeaseSize(Long.MAX_VALUE);

  public static final String FORMS = "auto, none, or a whole number from 1 to 1000000000";

  /** Null if the text is none of the {@link #FORMS}. */
  public static @Nullable LeaseSize parse(String text) {
    if (text.equalsIgnoreCase("auto")) {
      return AUTO;
    }
    if (text.equalsIgnoreCase("none")) {
      return NONE;
    }
    long permits = text.matches("\\d{1,10}") ? Long.parseLong(text) : 0;
    return permits >= 1 && permits <= Quota.MAX_PERMITS ? new LeaseSize(permits) : null;
  }

  public boolean isNone() {
    return equals(NONE);
  }

  boolean isAuto() {
    return equals(AUTO);
  }

  @Override
  public String toString() {
    return isAuto() ? "auto" : isNone() ? "none" : Long.toString(maxBlock);
  }
}
