package dev.ratelimit.sample.playground;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.algorithm.SavableUsage;
import dev.ratelimit.algorithm.Usage;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.springframework.stereotype.Component;

/** One counter for a window that opens with the key's first request. */
@Component("anchored-window")
class AnchoredWindow implements Algorithm {

  @Override
  public Usage newUsage() {
    return new Window();
  }

  /** The same arithmetic for Redis, over the state { end, count }. */
  @Override
  public String lua() {
    return """
    local function used(s, now)
      return now < (s[1] or 0) and s[2] or 0
    end

    return {
      available = function(s, q, now)
        return math.max(0, q.limit - used(s, now))
      end,

      millis_until = function(s, q, now, permits)
        return used(s, now) + permits <= q.limit and 0 or s[1] - now
      end,

      take = function(s, q, now, permits)
        if used(s, now) == 0 then
          s[1], s[2] = now + q.window, 0
        end
        s[2] = s[2] + permits
        return s[1]
      end,

      give_back = function(s, q, now, permits, receipt)
        if receipt == s[1] then
          s[2] = math.max(0, s[2] - permits)
        end
      end,
    }
    """;
  }

  private static final class Window extends SavableUsage {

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
      if (used(now) == 0) {
        end = now + quota.windowMillis();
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

    /** All that the SQL store needs. */
    @Override
    public void save(DataOutput out) throws IOException {
      out.writeLong(end);
      out.writeLong(count);
    }

    @Override
    public void load(DataInput in) throws IOException {
      end = in.readLong();
      count = in.readLong();
    }
  }
}
