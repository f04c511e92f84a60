package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Forced permits for which a {@link Window} had no room. They count as used until they are paid:
 * one limit's worth at {@code due}, and as much again after each further window.
 *
 * @param rate the limit when this was written. Paying no slower than that keeps a lowered limit
 *     from stretching the debt beyond the expiry that the store has set
 */
record Debt(long permits, long due, long rate) {

  private static final long MAX_PERMITS = 2 * Quota.MAX_PERMITS;
  private static final long MAX_MILLIS = 100 * Quota.MAX_WINDOW_MILLIS;

  /** Where any debt stops growing, so that it fits its field and its end stays an exact time. */
  static long ceiling(Quota quota) {
    long windows = Math.min(MAX_PERMITS, MAX_MILLIS / quota.windowMillis());
    return Math.min(MAX_PERMITS, windows * quota.limit());
  }

  /** What is left at the given time, or null. */
  @Nullable Debt at(Quota quota, long now) {
    long window = quota.windowMillis();
    long pace = Math.max(rate, quota.limit());
    long payments = now < due ? 0 : Math.min(permits, (now - due) / window + 1);
    return new Debt(permits, due + payments * window, pace).less(payments * pace);
  }

  @Nullable Debt less(long paid) {
    return paid < permits ? new Debt(permits - paid, due, rate) : null;
  }

  void save(DataOutput out) throws IOException {
    Varints.write(out, permits);
    Varints.write(out, due);
    Varints.write(out, rate);
  }

  static Debt load(DataInput in) throws IOException {
    return new Debt(Varints.readInt(in), Varints.read(in), Varints.readInt(in));
  }
}
