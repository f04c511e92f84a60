package dev.ratelimit.store;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import java.util.List;
import java.util.UUID;

/** One key of one rule, asked directly at a store. */
public record Client(RateLimitStore store, Keyspace keyspace, String key, Quota quota) {

  /** A key that nothing has used. */
  public static Client of(RateLimitStore store, Algorithm algorithm, Quota quota) {
    var keyspace = Keyspace.of("rule", algorithm.toString(), algorithm, quota.windowMillis());
    return new Client(store, keyspace, UUID.randomUUID().toString(), quota);
  }

  /** A quota under which a leaky bucket admits its whole queue at once, as the others do. */
  public static Quota quota(long limit, long windowMillis) {
    return new Quota(limit, windowMillis, limit, Quota.MAX_WINDOW_MILLIS);
  }

  public Client withKey(String other) {
    return new Client(store, keyspace, other, quota);
  }

  public Client withLimit(long limit) {
    return new Client(
        store, keyspace, key, new Quota(limit, quota.windowMillis(), limit, quota.maxWaitMillis()));
  }

  public Charge charge(long cost) {
    return new Charge(keyspace, key, quota, cost, true);
  }

  public Decision take(long cost) {
    return store.acquire(List.of(charge(cost))).join().get(0);
  }

  public Decision force(long cost) {
    return store.acquire(List.of(charge(0).forcing(cost))).join().get(0);
  }

  public void renew(Decision admission) {
    store.renew(charge(1), admission.receipt()).join();
  }

  public Decision check(long cost) {
    return store.acquire(List.of(charge(cost).asCheck())).join().get(0);
  }

  public long remaining() {
    return check(0).remaining();
  }

  /** Takes single permits until refused, and says how many it got. */
  public int takeAll() {
    int taken = 0;
    while (taken < 100_000 && take(1).allowed()) {
      taken++;
    }
    return taken;
  }

  public void refund(long permits, Decision admission) {
    store.refund(charge(permits), admission.receipt()).join();
  }

  public void reset() {
    store.reset(charge(0)).join();
  }
}
