package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** One counter for the epoch-aligned window that ends at {@code end}. */
final class FixedWindow extends Window {

  private long end;
  private long count;

  private long used(long now) {
    return now < end ? count : 0;
  }

  @Override
  long room(Quota quota, long now) {
    return Math.max(0, quota.limit() - used(now));
  }

  @Override
  long millisUntilRoom(Quota quota, long now, long permits) {
    return used(now) + permits <= quota.limit() ? 0 : end - now;
  }

  @Override
  long add(Quota quota, long now, long permits) {
    if (now >= end) {
      end = now - now % quota.windowMillis() + quota.windowMillis();
      count = 0;
    }
    count += permits;
    return end;
  }

  @Override
  void remove(Quota quota, long now, long permits, long receipt) {
    if (receipt == end) {
      count = Math.max(0, count - permits);
    }
  }

  @Override
  void saveCounts(DataOutput out) throws IOException {
    Varints.write(out, end);
    Varints.write(out, count);
  }

  @Override
  void loadCounts(DataInput in) throws IOException {
    end = Varints.read(in);
    count = Varints.read(in);
  }
}
