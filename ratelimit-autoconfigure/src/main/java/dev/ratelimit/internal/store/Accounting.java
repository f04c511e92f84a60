package dev.ratelimit.internal.store;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.store.Charge;
import java.util.Arrays;
import java.util.List;

/**
 * What charges do to usages, for every store that runs the Java arithmetic; {@code decide.lua} is
 * the twin. The caller holds the keys' locks. Whatever changes a usage also sets its {@link
 * Usage#expiresAt} to the time at which it will have recovered and may be dropped.
 */
public final class Accounting {

  private Accounting() {}

  /**
   * Takes all the charges or none. A usage has changed if every decision allows and its charge
   * {@link Charge#mayWrite may write}.
   */
  public static List<Decision> decideAll(List<Charge> charges, Usage[] usages, long now) {
    boolean allFit = usages.length == 1 || allFit(charges, usages, now);
    var decisions = new Decision[usages.length];
    Arrays.setAll(decisions, i -> decide(charges.get(i), usages[i], now, allFit));
    return Arrays.asList(decisions);
  }

  /** Whether {@link #decideAll} would take the charges. It changes nothing. */
  public static boolean allFit(List<Charge> charges, Usage[] usages, long now) {
    for (int i = 0; i < usages.length; i++) {
      Charge charge = charges.get(i);
      if (waitFor(charge, usages[i], usages[i].available(charge.quota(), now), now) != 0) {
        return false;
      }
    }
    return true;
  }

  /** Answers one charge, and takes it if it fits and the others of its request do. */
  public static Decision decide(Charge charge, Usage usage, long now, boolean othersFit) {
    Quota quota = charge.quota();
    long cost = charge.cost();
    long remaining = usage.available(quota, now);
    long wait = waitFor(charge, usage, remaining, now);
    boolean fits = wait == 0;
    boolean takes = fits && othersFit && charge.mayWrite();
    if (fits && cost > 0 && !charge.forces()) {
      wait = Math.max(0, usage.delay(quota, now));
    }
    long receipt = 0;
    if (takes) {
      receipt = charge.forces() ? usage.force(quota, now, cost) : usage.take(quota, now, cost);
      remaining = Math.max(0, remaining - cost);
    }
    long reset = usage.millisUntil(quota, now, quota.burst());
    if (takes) {
      usage.expiresAt = now + reset;
    }
    Decision.Status status = fits ? Decision.Status.ALLOWED : charge.refusal();
    return new Decision(status, quota.limit(), remaining, wait, reset, now, receipt);
  }

  private static long waitFor(Charge charge, Usage usage, long available, long now) {
    if (charge.neverFits()) {
      return charge.quota().windowMillis();
    }
    return charge.cost() <= available || charge.forces()
        ? 0
        : usage.millisUntil(charge.quota(), now, charge.cost());
  }

  /** Gives back the charge's cost. False if that leaves nothing in use, so the key is to go. */
  public static boolean refund(Charge charge, Usage usage, long now, long receipt) {
    usage.giveBack(charge.quota(), now, charge.cost(), receipt);
    return staysInUse(charge.quota(), usage, now);
  }

  /** Keeps permits in flight for another window. False if nothing is in use. */
  public static boolean renew(Charge charge, Usage usage, long now, long receipt) {
    usage.renew(charge.quota(), now, charge.cost(), receipt);
    return staysInUse(charge.quota(), usage, now);
  }

  private static boolean staysInUse(Quota quota, Usage usage, long now) {
    usage.expiresAt = now + usage.millisUntil(quota, now, quota.burst());
    return usage.expiresAt > now;
  }
}
