package dev.ratelimit.algorithm;

import dev.ratelimit.internal.Receipts;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The admissions that hold permits, each until it is released or lapses. They are found by receipt
 * and linked in the order of lapsing, so a request costs the same at any limit.
 *
 * <p>Receipts are random. A key is dropped when nothing is in flight, so a count or a time could
 * come round again, and a repeated release would then free another's permit.
 */
final class InFlight extends SavableUsage {

  /** Bounds the state under a limit that is higher. More than this are refused. */
  private static final int MAX_HOLDERS = 100_000;

  private static final int EMPTY_BYTES = 128;
  private static final int HOLDER_BYTES = 112;

  private static final class Holder {
    final long receipt;
    final long permits;
    long lapsesAt;
    @Nullable Holder earlier;
    @Nullable Holder later;

    Holder(long receipt, long permits) {
      this.receipt = receipt;
      this.permits = permits;
    }
  }

  private final Map<Long, Holder> holders = new HashMap<>(4);
  private @Nullable Holder first;
  private @Nullable Holder last;
  private long held;

  @Override
  public long available(Quota quota, long now) {
    long permits = held;
    int count = holders.size();
    for (Holder lapsed = first; lapsed != null && lapsed.lapsesAt <= now; lapsed = lapsed.later) {
      permits -= lapsed.permits;
      count--;
    }
    return count >= MAX_HOLDERS ? 0 : Math.max(0, quota.limit() - permits);
  }

  /** The wait if nothing is released or renewed meanwhile. */
  @Override
  public long millisUntil(Quota quota, long now, long permits) {
    long room = quota.limit() - permits;
    if (room == 0) {
      return last == null ? 0 : Math.max(0, last.lapsesAt - now);
    }
    long left = held;
    int count = holders.size();
    long fitsAt = now;
    for (Holder next = first; next != null && (left > room || count >= MAX_HOLDERS); count--) {
      left -= next.permits;
      fitsAt = Math.max(now, next.lapsesAt);
      next = next.later;
    }
    return fitsAt - now;
  }

  @Override
  public long take(Quota quota, long now, long permits) {
    dropLapsed(now);
    long receipt = Receipts.random();
    if (holders.size() < MAX_HOLDERS) {
      hold(new Holder(receipt, Math.min(permits, Quota.MAX_PERMITS)), nextLapse(quota, now));
    }
    return receipt;
  }

  /** Releases the whole admission, so that a second call finds nothing to release. */
  @Override
  public void giveBack(Quota quota, long now, long permits, long receipt) {
    dropLapsed(now);
    Holder holder = holders.get(receipt);
    if (holder != null) {
      release(holder);
    }
  }

  /** A permit that has lapsed, or that a restart has lost, counts again: its call is running. */
  @Override
  public void renew(Quota quota, long now, long permits, long receipt) {
    dropLapsed(now);
    long lapsesAt = nextLapse(quota, now);
    Holder holder = holders.get(receipt);
    if (holder != null) {
      release(holder);
      hold(holder, lapsesAt);
    } else if (holders.size() < MAX_HOLDERS) {
      hold(new Holder(receipt, Math.min(permits, Quota.MAX_PERMITS)), lapsesAt);
    }
  }

  private long nextLapse(Quota quota, long now) {
    return Math.max(now + quota.windowMillis(), last == null ? 0 : last.lapsesAt);
  }

  private void dropLapsed(long now) {
    while (first != null && first.lapsesAt <= now) {
      release(first);
    }
  }

  private void hold(Holder holder, long lapsesAt) {
    holder.lapsesAt = lapsesAt;
    link(last, holder);
    link(holder, null);
    holders.put(holder.receipt, holder);
    held += holder.permits;
  }

  private void release(Holder holder) {
    link(holder.earlier, holder.later);
    holders.remove(holder.receipt);
    held -= holder.permits;
  }

  /** Makes two holders neighbours; null is an end of the list. */
  private void link(@Nullable Holder earlier, @Nullable Holder later) {
    if (earlier == null) {
      first = later;
    } else {
      earlier.later = later;
    }
    if (later == null) {
      last = earlier;
    } else {
      later.earlier = earlier;
    }
  }

  @Override
  public long extraBytes() {
    return holders.isEmpty() ? 0 : EMPTY_BYTES + (long) HOLDER_BYTES * holders.size();
  }

  /** How many holders, then for each its receipt, its permits and its lapse after the last's. */
  @Override
  public void save(DataOutput out) throws IOException {
    Varints.write(out, holders.size());
    for (Holder holder = first; holder != null; holder = holder.later) {
      Varints.write(out, holder.receipt);
      Varints.write(out, holder.permits);
      Varints.write(out, holder.lapsesAt - (holder.earlier == null ? 0 : holder.earlier.lapsesAt));
    }
  }

  @Override
  public void load(DataInput in) throws IOException {
    long lapsesAt = 0;
    for (int left = Varints.readInt(in); left > 0; left--) {
      var holder = new Holder(Varints.read(in), Varints.readInt(in));
      lapsesAt += Varints.read(in);
      hold(holder, lapsesAt);
    }
  }
}
