package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The way of most requests: claims in memory that fit, with nothing to wait for or to settle. They
 * need no reservation, but one that is opened later {@link #handTo takes them over}.
 *
 * @param earlier the same request's step before this one
 */
public record InstantAdmission(
    List<Claim> claims, List<Decision> decisions, @Nullable InstantAdmission earlier) {

  /**
   * Charges all the claims. Null, with nothing charged, if they need a reservation's {@link
   * Admission}.
   */
  public static @Nullable InstantAdmission tryFor(
      Engine engine, List<Claim> claims, @Nullable InstantAdmission earlier) {
    for (int i = 0; i < claims.size(); i++) {
      if (!isPlain(engine, claims.get(i))) {
        return null;
      }
    }
    List<Decision> decisions = ask(claims);
    if (decisions == null || !StoreGroup.allAllowed(decisions)) {
      return null;
    }
    for (int i = 0; i < claims.size(); i++) {
      engine.reporter.decided(claims.get(i), decisions.get(i));
    }
    return new InstantAdmission(claims, decisions, earlier);
  }

  private static boolean isPlain(Engine engine, Claim claim) {
    return claim.charge() != null
        && claim.rule().store().equals(engine.fallback)
        && claim.rule().onlyCounts()
        && claim.maxWaitMillis() == 0
        && engine.barredMillis(claim) == 0;
  }

  private static @Nullable List<Decision> ask(List<Claim> claims) {
    RateLimitStore memory = claims.get(0).rule().store();
    if (claims.size() == 1) {
      Decision decision = StoreCalls.atOnce(memory, Objects.requireNonNull(claims.get(0).charge()));
      return decision == null ? null : List.of(decision);
    }
    List<Charge> charges = new ArrayList<>(claims.size());
    for (int i = 0; i < claims.size(); i++) {
      charges.add(Objects.requireNonNull(claims.get(i).charge()));
    }
    CompletableFuture<List<Decision>> answered = StoreCalls.acquire(memory, charges);
    return answered.isCompletedExceptionally() ? null : answered.join();
  }

  /** This step's figures, for the quota headers. */
  public List<RuleDecision> standings() {
    if (claims.size() == 1) {
      return List.of(standing(0));
    }
    List<RuleDecision> standings = new ArrayList<>(claims.size());
    for (int i = 0; i < claims.size(); i++) {
      standings.add(standing(i));
    }
    return standings;
  }

  private RuleDecision standing(int index) {
    Rule rule = claims.get(index).rule();
    return new RuleDecision(rule.name(), rule.windowMillis(), decisions.get(index));
  }

  public void handTo(CallReservation reservation) {
    if (earlier != null) {
      earlier.handTo(reservation);
    }
    for (int i = 0; i < claims.size(); i++) {
      reservation.adopt(claims.get(i), decisions.get(i));
    }
  }
}
