package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Charge;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One caller's work for a shared store, and the future that it waits on. A store ends it by {@link
 * #answer} or {@link #fail}, never by completing it.
 */
public final class Request extends CompletableFuture<List<Decision>> {

  /** What is asked. All but ACQUIRE have one charge, and their decisions are not read. */
  public enum Operation {
    ACQUIRE,
    REFUND,
    RENEW,
    RESET,
    /** Succeeds only if real requests would, and changes no usage. */
    PROBE
  }

  public final Operation operation;
  public final List<Charge> charges;

  /** Of the admission to refund or renew. */
  public final long receipt;

  private final @Nullable GuardedStore guard;

  /** The ticks that this may wait beyond the timeout. */
  long graceTicks;

  /** The lane's tick from which its time runs. */
  long arrivedAt;

  /** On the application's clock. */
  long sentAtMillis;

  /** See {@link UsageChanges#mark}; from before this was sent. */
  long changesMark;

  /** Whether the store has taken this, and not yet said what became of it. */
  volatile boolean withStore;

  private long @Nullable [] steadyMillis;

  Request(@Nullable GuardedStore guard, Operation operation, List<Charge> charges, long receipt) {
    this.guard = guard;
    this.operation = operation;
    this.charges = charges;
    this.receipt = receipt;
  }

  /** A probe that a store sends by itself, as at start-up. It has no deadline. */
  public static Request probeOutsideLanes(Charge charge) {
    return new Request(null, Operation.PROBE, List.of(charge), 0);
  }

  /** Gives the store's decisions. If the caller has gone, the guard gives back what they took. */
  public void answer(List<Decision> decisions) {
    if (guard != null) {
      guard.answered(this, decisions);
    } else {
      complete(decisions);
    }
    withStore = false;
  }

  /** Fails this request alone, as for a fault in its algorithm. The store stays up. */
  public void fail(Throwable cause) {
    withStore = false;
    completeExceptionally(cause);
  }

  /**
   * Says, before the answer, for how long a charge's refusal keeps its number of remaining permits.
   * Without this, a refusal is repeated only if it lacks a single permit.
   */
  public void refusalIsSteadyFor(int charge, long millis) {
    if (steadyMillis == null) {
      steadyMillis = new long[charges.size()];
    }
    steadyMillis[charge] = millis;
  }

  long steadyMillisOf(int charge, Decision refusal) {
    if (steadyMillis != null) {
      return steadyMillis[charge];
    }
    boolean lacksOne = charges.get(charge).cost() <= refusal.remaining() + 1;
    return lacksOne && !refusal.neverFits() ? refusal.waitMillis() : 0;
  }

  /** Whether this records what has already happened, and so must arrive even if nobody waits. */
  boolean isOwed() {
    if (operation != Operation.ACQUIRE) {
      return operation == Operation.REFUND;
    }
    for (Charge charge : charges) {
      if (charge.kind() != Charge.Kind.FORCE) {
        return false;
      }
    }
    return true;
  }

  /** Ends the caller's wait without the store. */
  void giveUp(Throwable failure) {
    if (guard != null && !isDone()) {
      guard.unanswered(this, failure);
    }
  }
}
