package dev.ratelimit.algorithm;

/** One counter for the epoch-aligned window that ends at {@code end}. */
final class FixedWindow extends Usage {

  private long end;
  private long count;

  private long used(long now) {
    return now < end ? count : 0;
  }

  @Override
  public long available(Quota quota, long now) {
    return Math.max(0, quota.limit() - used(now));
  }

  @Override
  public long millisUntil(Quota quota, long now, long permits) {
    return used(now) + permits <= quota.limit() ? 0 : end - now;
  }

  @Override
  public long take(Quota quota, long now, long permits) {
    if (now >= end) {
      end = now - now % quota.windowMillis() + quota.windowMillis();
      count = 0;
    }
    count += permits;
    return end;
  }

  @Override
  public void giveBack(Quota quota, long now, long permits, long receipt) {
    if (receipt == end) {
      count = Math.max(0, count - permits);
    }
  }
}
