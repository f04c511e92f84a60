package dev.ratelimit.internal.client;

import dev.ratelimit.OutboundRequest;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.RefusalExceptions;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.store.Charge;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * One call to another host, from its wait for permits to the end of its response. Its reservation
 * is its own, so nothing of it shows in the headers of a request that is being served.
 */
final class OutboundCall {
  private final Engine engine;
  private final RateLimitClock clock;
  private final OutboundRequest request;
  private final List<Claim> claims;
  private final long startedAtNanos = System.nanoTime();
  private CallReservation reservation;
  private boolean abandoned;
  private volatile @Nullable PartnerResponse response;

  OutboundCall(Engine engine, RateLimitClock clock, OutboundRequest request, List<Claim> claims) {
    this.engine = engine;
    this.clock = clock;
    this.request = request;
    this.claims = claims;
    reservation = engine.open(false);
  }

  /** Returns when the call may go, or throws its refusal. */
  void awaitTurn() {
    while (!mayGo(charge().join())) {
      // Again, to wait for the end of the pause.
    }
  }

  /** The same without a thread. What follows a wait does not run on a store's own thread. */
  CompletableFuture<Boolean> turn() {
    CompletableFuture<Verdict> verdict = charge().future();
    return verdict.thenComposeAsync(
        each -> mayGo(each) ? CompletableFuture.completedFuture(true) : turn(),
        verdict.isDone() ? Runnable::run : engine.callbacks());
  }

  private synchronized Admission charge() {
    if (abandoned) {
      throw new CancellationException();
    }
    reservation = engine.open(false);
    return reservation.charge(claims.stream().map(this::withTimeLeft).toList());
  }

  /** A pace has its max-wait in its quota, which must also serve for a pause. */
  private Claim withTimeLeft(Claim claim) {
    Charge charge = claim.charge();
    long maxWait = claim.maxWaitMillis();
    if (charge != null && claim.rule().algorithm().paces() && isPaused(claim)) {
      maxWait = charge.quota().maxWaitMillis();
    }
    long spent = (System.nanoTime() - startedAtNanos) / 1_000_000;
    return maxWait == 0 ? claim : claim.waitingUpTo(Math.max(0, maxWait - spent));
  }

  private boolean isPaused(Claim claim) {
    return !claim.rule().isShadow() && engine.overrides().pausedMillis(claim.rule()) > 0;
  }

  /** False if a pause began while the call sat out its pace. */
  private boolean mayGo(Verdict verdict) {
    Refusal refusal = verdict.refusal();
    if (refusal != null) {
      reservation().close();
      throw RefusalExceptions.of(refusal, true);
    }
    if (claims.stream().anyMatch(this::isPaused)) {
      reservation().cancel();
      return false;
    }
    return true;
  }

  private synchronized CallReservation reservation() {
    return reservation;
  }

  /** The caller has given up before the call was sent. */
  synchronized void abandon() {
    abandoned = true;
    reservation.cancel();
  }

  /**
   * Takes the start of the response.
   *
   * @return whether the call holds a permit in flight, and so must be told of its {@link #end}
   */
  boolean answered(int status, HttpHeaders headers) {
    var answer = new PartnerResponse(status, headers);
    response = answer;
    long pause = answer.pauseMillis(clock.millis());
    if (pause > 0) {
      claims.forEach(claim -> engine.overrides().pauseAtLeast(claim.rule(), pause));
    }
    boolean inFlight = claims.stream().anyMatch(claim -> claim.rule().algorithm().holdsInFlight());
    if (!inFlight) {
      end();
    }
    return inFlight;
  }

  /** The response has ended, or nobody waits for it any more. */
  void end() {
    PartnerResponse answer = response;
    if (answer == null) {
      reservation().close();
    } else {
      reservation()
          .end(
              answer.status() >= 400 ? Ending.FAILED : Ending.SUCCEEDED,
              name -> name.equals("response") ? answer : request);
    }
  }

  /** No response came. */
  void failed() {
    reservation().end(Ending.FAILED, null);
  }
}
