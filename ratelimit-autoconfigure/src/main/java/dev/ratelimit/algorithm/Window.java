package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What the window algorithms share: an overrun is carried on as a {@link Debt}. A window alone
 * forgets, so it would let a key spend any amount in each. A subclass counts only permits that fit,
 * and knows nothing of the debt. The twin is {@code debt.lua}.
 */
abstract class Window extends SavableUsage {

  private @Nullable Debt debt;

  /** {@link #available}, leaving the debt aside. */
  abstract long room(Quota quota, long now);

  /** {@link #millisUntil}, leaving the debt aside. */
  abstract long millisUntilRoom(Quota quota, long now, long permits);

  /** Counts permits for which there is room, and returns their receipt. */
  abstract long add(Quota quota, long now, long permits);

  abstract void remove(Quota quota, long now, long permits, long receipt);

  abstract void saveCounts(DataOutput out) throws IOException;

  abstract void loadCounts(DataInput in) throws IOException;

  private @Nullable Debt debtAt(Quota quota, long now) {
    return debt == null ? null : debt.at(quota, now);
  }

  @Override
  public final long available(Quota quota, long now) {
    Debt owed = debtAt(quota, now);
    return owed == null ? room(quota, now) : Math.max(0, room(quota, now) - owed.permits());
  }

  /** The permits fit while only the debt's last instalment is left, or else once that is paid. */
  @Override
  public final long millisUntil(Quota quota, long now, long permits) {
    Debt owed = debtAt(quota, now);
    if (owed == null) {
      return millisUntilRoom(quota, now, permits);
    }
    long earlier = (owed.permits() - 1) / owed.rate();
    long last = owed.permits() - earlier * owed.rate();
    long untilPaid = owed.due() + earlier * quota.windowMillis() - now;
    long afterIt = Math.max(untilPaid, millisUntilRoom(quota, now, permits));
    if (permits + last > quota.limit()) {
      return afterIt;
    }
    long untilLast = earlier == 0 ? 0 : untilPaid - quota.windowMillis();
    return Math.min(afterIt, Math.max(untilLast, millisUntilRoom(quota, now, permits + last)));
  }

  @Override
  public final long take(Quota quota, long now, long permits) {
    if (debt != null) {
      debt = debt.at(quota, now);
    }
    return add(quota, now, permits);
  }

  /**
   * Takes what fits and adds the rest to the debt, whose first instalment is due one window after
   * there is room for it.
   */
  @Override
  public final long force(Quota quota, long now, long permits) {
    long fitting = Math.min(permits, available(quota, now));
    long receipt = fitting == 0 ? 0 : take(quota, now, fitting);
    if (fitting < permits) {
      Debt before = debtAt(quota, now);
      long owed = before == null ? 0 : before.permits();
      long total = Math.min(Debt.ceiling(quota), owed + permits - fitting);
      long due = before == null ? 0 : before.due();
      if (owed < quota.limit()) {
        long untilRoom = millisUntilRoom(quota, now, Math.min(total, quota.limit()));
        due = Math.max(due, now + untilRoom + quota.windowMillis());
      }
      debt = new Debt(total, due, quota.limit());
    }
    return receipt;
  }

  /** The debt moves into the room that a refund makes, so the order of settling does not matter. */
  @Override
  public final void giveBack(Quota quota, long now, long permits, long receipt) {
    Debt owed = debtAt(quota, now);
    long roomBefore = owed == null ? 0 : room(quota, now);
    remove(quota, now, permits, receipt);
    long moved = owed == null ? 0 : Math.min(owed.permits(), room(quota, now) - roomBefore);
    if (moved > 0) {
      add(quota, now, moved);
    }
    debt = owed == null ? null : owed.less(moved);
  }

  @Override
  public final void save(DataOutput out) throws IOException {
    saveCounts(out);
    out.writeBoolean(debt != null);
    if (debt != null) {
      debt.save(out);
    }
  }

  @Override
  public final void load(DataInput in) throws IOException {
    loadCounts(in);
    debt = in.readBoolean() ? Debt.load(in) : null;
  }
}
