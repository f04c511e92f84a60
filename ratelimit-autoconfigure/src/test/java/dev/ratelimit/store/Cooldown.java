package dev.ratelimit.store;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.algorithm.Usage;

/** The example of docs/extending.md: the quota returns once a key has rested for one window. */
final class Cooldown implements Algorithm {

  @Override
  public Usage newUsage() {
    return new Usage() {
      long restedAt;
      long count;

      long used(long now) {
        return now < restedAt ? count : 0;
      }

      @Override
      public long available(Quota quota, long now) {
        return Math.max(0, quota.limit() - used(now));
      }

      @Override
      public long millisUntil(Quota quota, long now, long permits) {
        return used(now) + permits <= quota.limit() ? 0 : restedAt - now;
      }

      @Override
      public long take(Quota quota, long now, long permits) {
        count = used(now) + permits;
        restedAt = Math.max(restedAt, now + quota.windowMillis());
        return restedAt;
      }

      @Override
      public void giveBack(Quota quota, long now, long permits, long receipt) {
        if (now < receipt) {
          count = Math.max(0, count - permits);
        }
      }
    };
  }

  @Override
  public String lua() {
    return """
        local function used(s, now) return now < (s[1] or 0) and s[2] or 0 end
        return {
          available = function(s, q, now) return max(0, q.limit - used(s, now)) end,
          millis_until = function(s, q, now, permits)
            return used(s, now) + permits <= q.limit and 0 or s[1] - now
          end,
          take = function(s, q, now, permits)
            s[1], s[2] = max(s[1] or 0, now + q.window), used(s, now) + permits
            return s[1]
          end,
          give_back = function(s, q, now, permits, receipt)
            if s[1] and now < receipt then s[2] = max(0, s[2] - permits) end
          end,
        }
        """;
  }
}
