package dev.ratelimit.internal.engine;

import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.rule.Count;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * What one request or call has been charged, so that a later refusal or its outcome can give that
 * back. One thread uses it at a time.
 */
public final class CallReservation {

  private final Limiter limiter;
  private final @Nullable Semaphore seats;
  private final List<Claim> admitted = new ArrayList<>(4);
  private boolean refundsOnRefusal = true;

  CallReservation(Limiter limiter, @Nullable Semaphore seats) {
    this.limiter = limiter;
    this.seats = seats;
  }

  /**
   * Charges all the claims or none, and holds the caller for any pacing delay. A rule and key that
   * this ledger has already charged pay only what more they cost now.
   *
   * @return null if the caller may go ahead
   */
  public @Nullable Refusal charge(List<Claim> claims) {
    List<Claim> due = claims.size() == 1 && admitted.isEmpty() ? claims : unpaid(claims);
    if (due.isEmpty()) {
      return null;
    }
    Round round = limiter.start(due);
    Refusal refusal = round.conclude(seats);
    if (refusal == null) {
      admitted.addAll(due);
      refusal = pace(due, round.delayMillis());
    }
    if (refusal != null && refundsOnRefusal) {
      admitted.forEach(Claim::refund);
      admitted.clear();
    }
    return refusal;
  }

  private List<Claim> unpaid(List<Claim> claims) {
    List<Claim> due = new ArrayList<>(claims.size());
    for (Claim claim : claims) {
      Claim rest = claim.lessWhatIsPaidBy(admitted);
      if (rest != null) {
        rest.joinOrAddTo(due);
      }
    }
    return due;
  }

  private @Nullable Refusal pace(List<Claim> claims, long delayMillis) {
    if (delayMillis == 0) {
      return null;
    }
    try {
      Thread.sleep(delayMillis);
      return null;
    } catch (InterruptedException e) {
      // Going ahead early would break the pace.
      Thread.currentThread().interrupt();
      claims.forEach(Claim::refuseIfDelayed);
      claims.forEach(Claim::refund);
      return new Refusal(claims.stream().filter(Claim::refuses).map(Claim::named).toList());
    } finally {
      if (seats != null) {
        seats.release();
      }
    }
  }

  /** The work has begun, so a later refusal gives nothing back. */
  public void handlerStarted() {
    refundsOnRefusal = false;
  }

  /** The decisions whose figures a client may see. */
  public List<RuleDecision> standings() {
    List<RuleDecision> standings = new ArrayList<>(admitted.size());
    for (Claim claim : admitted) {
      if (claim.isShown()) {
        standings.add(claim.named());
      }
    }
    return standings;
  }

  /** Whether some charge depends on the outcome. */
  public boolean awaitsOutcome() {
    for (Claim claim : admitted) {
      if (claim.rule.count() != Count.ALL) {
        return true;
      }
    }
    return false;
  }

  /** Makes every charge final, where the outcome cannot be known. */
  public void keep() {
    admitted.forEach(Claim::keep);
    admitted.clear();
  }

  /** Refunds the charges that do not count with this outcome. */
  public void settle(boolean failed) {
    admitted.forEach(claim -> claim.settle(failed));
    admitted.clear();
  }
}
