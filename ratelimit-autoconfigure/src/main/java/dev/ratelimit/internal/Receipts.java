package dev.ratelimit.internal;

import java.util.concurrent.ThreadLocalRandom;

/** Names for admissions that hold permits in flight. */
public final class Receipts {

  private Receipts() {}

  /** Above 0, and small enough to be exact in Lua. */
  public static long random() {
    return ThreadLocalRandom.current().nextLong(1, 1L << 53);
  }
}
