package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that one request or call has been charged. Its front charges it, in one step or several, and
 * ends it; in between, the application may settle or cancel it from any thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // no call waits for what follows its admission
public final class CallReservation implements Reservation {

  private static final ThrottledLog log = new ThrottledLog(Reservation.class);

  final boolean inRequest;

  private final Engine engine;

  /** The claims that were admitted, so that a later step pays only what more it costs. */
  private final List<Claim> paid = new ArrayList<>(2);

  /** The charges that can still be given back. */
  private final List<HeldCharge> held = new ArrayList<>(2);

  /** The estimates that stood when the call ended, and can still be settled. */
  private List<HeldCharge> standing = List.of();

  /** The login attempts that were given back, and that a later failure takes again. */
  private List<HeldCharge> refundedLogins = List.of();

  private List<SparePermits.Spare> borrowed = List.of();
  private List<Claim> early = List.of();
  private @Nullable Admission pending;
  private Decision decision = Decision.UNLIMITED;
  private boolean refundsOnRefusal = true;
  private boolean ended;

  CallReservation(Engine engine, boolean inRequest) {
    this.engine = engine;
    this.inRequest = inRequest;
  }

  /**
   * Charges all the claims or none, with the waits that they allow. A refusal also gives back the
   * earlier steps, unless the {@link #workStarted work has started}.
   */
  public synchronized Admission charge(List<Claim> claims) {
    return admission(withBorrowed(claims), true);
  }

  /** The same, for a step that a later {@link #charge} of other claims will follow. */
  public synchronized Admission chargeEarly(List<Claim> claims) {
    early = claims;
    List<Claim> due = claims;
    for (Claim claim : claims) {
      SparePermits.Spare spare =
          engine.barredMillis(claim) > 0 ? null : engine.spares.borrow(claim);
      if (spare != null) {
        borrowed = Stream.concat(borrowed.stream(), Stream.of(spare)).toList();
        due = due.stream().filter(other -> !other.equals(claim)).toList();
      }
    }
    return admission(due, true);
  }

  /** Charges with no wait at all. A pacing delay is left in the decisions. */
  public synchronized Admission tryCharge(List<Claim> claims) {
    return admission(claims, false);
  }

  private Admission admission(List<Claim> claims, boolean waits) {
    List<Claim> due = claims.size() == 1 && paid.isEmpty() ? claims : unpaid(claims);
    pending = new Admission(engine, this, due, waits);
    if (ended) {
      pending.abandon();
    }
    return pending;
  }

  /** Unless a refusal is certain, the borrowed permits go back and their claims are charged now. */
  private List<Claim> withBorrowed(List<Claim> claims) {
    if (borrowed.isEmpty() || claims.stream().anyMatch(Engine::isKnownToRefuse)) {
      return claims;
    }
    List<Claim> all = new ArrayList<>(claims);
    for (SparePermits.Spare spare : borrowed) {
      spare.held().giveBack(spare.held().claim.cost());
      all.add(spare.held().claim);
    }
    borrowed = List.of();
    return all;
  }

  /** A rule and key are paid for once, at the highest cost that is claimed. */
  private List<Claim> unpaid(List<Claim> claims) {
    List<Claim> due = new ArrayList<>(claims.size());
    for (Claim claim : claims) {
      Claim rest = lessWhatIsPaid(claim);
      if (rest != null
          && due.stream()
              .noneMatch(other -> other.sharesKeyWith(rest) && other.cost() >= rest.cost())) {
        due.removeIf(rest::sharesKeyWith);
        due.add(rest);
      }
    }
    return due;
  }

  private @Nullable Claim lessWhatIsPaid(Claim claim) {
    long permits = -1;
    for (Claim other : paid) {
      if (claim.sharesKeyWith(other)) {
        permits = Math.max(0, permits) + other.cost();
      }
    }
    Charge charge = claim.charge();
    if (permits < 0 || (charge != null && charge.neverFits())) {
      return claim;
    }
    return permits >= claim.cost() ? null : claim.withCost(claim.cost() - permits);
  }

  /** Takes over the charges of an admitted step, and returns them. */
  synchronized List<HeldCharge> hold(List<Answer> answers) {
    List<HeldCharge> added = new ArrayList<>(answers.size());
    for (Answer answer : answers) {
      paid.add(answer.claim);
      HeldCharge charge = answer.take(engine.clock);
      if (charge != null) {
        added.add(charge);
        held.add(charge);
        if (charge.isInFlight()) {
          engine.renewals.add(charge);
        }
      }
    }
    if (ended) {
      // The caller left while the store was asked.
      giveBack(added::contains);
    }
    return added;
  }

  /** Takes over what an {@link InstantAdmission} has charged. */
  synchronized void adopt(Claim claim, Decision admitted) {
    paid.add(claim);
    held.add(new HeldCharge(claim, claim.rule().store(), admitted, admitted::decidedAt));
    decision = admitted.remaining() < decision.remaining() ? admitted : decision;
  }

  /** Notes a step's verdict, which came {@code atOnce} if no store had to be asked for it. */
  synchronized void decided(Verdict verdict, boolean atOnce) {
    pending = null;
    Decision latest = verdict.decision();
    boolean tighter = !latest.allowed() || latest.remaining() < decision.remaining();
    decision = tighter && (decision.allowed() || !latest.allowed()) ? latest : decision;
    if (verdict.refusal() != null && refundsOnRefusal) {
      if (atOnce) {
        held.removeIf(
            charge ->
                early.contains(charge.claim)
                    && SparePermits.suits(charge.rule)
                    && engine.spares.keep(SparePermits.spareOf(charge)));
      }
      giveBackAll();
      paid.clear();
    }
  }

  /** The work has begun, so a later refusal gives nothing back. */
  public synchronized void workStarted() {
    refundsOnRefusal = false;
  }

  /** Whether anything depends on {@link #end}. If not, a front need not watch for it. */
  public synchronized boolean awaitsEnd() {
    for (HeldCharge charge : held) {
      if (charge.rule.count() != Count.ALL
          || charge.isInFlight()
          || charge.claim.actualCost() != null) {
        return true;
      }
    }
    return !borrowed.isEmpty();
  }

  /**
   * Gives back the charges of {@code failed-logins} rules, or makes them final, without delay. A
   * failure outweighs an earlier success, which was then not that of the guess.
   */
  public synchronized void loginEnded(boolean authenticated) {
    List<HeldCharge> open = remove(charge -> charge.rule.count() == Count.FAILED_LOGINS);
    List<HeldCharge> refunded = new ArrayList<>(refundedLogins);
    open.forEach(charge -> refunded.removeIf(earlier -> earlier.claim.sharesKeyWith(charge.claim)));
    if (authenticated) {
      open.forEach(charge -> giveBack(charge, charge.claim.cost()));
      // A handler's annotation may yet claim the same rule, for the password in the form.
      paid.removeIf(claim -> claim.rule().count() == Count.FAILED_LOGINS);
      refunded.addAll(open);
      refundedLogins = refunded;
    } else {
      refunded.forEach(HeldCharge::takeAgain);
      refunded.forEach(this::keep);
      open.forEach(this::keep);
      refundedLogins = List.of();
    }
  }

  @Override
  public void loginSucceeded() {
    loginEnded(true);
  }

  /** Gives back the charges of these rules. */
  public void giveBackUnder(Predicate<Rule> rules) {
    giveBack(charge -> rules.test(charge.rule));
  }

  /**
   * Ends the call, once: frees its permits in flight, gives back what does not count with this
   * ending, and settles actual costs.
   *
   * @param variables {@code #request} and {@code #response}, or null if the estimates stand
   */
  public synchronized void end(Ending ending, Formula.@Nullable Variables variables) {
    if (ended) {
      return;
    }
    stop();
    giveBack(
        charge ->
            charge.isInFlight()
                || (ending != Ending.UNKNOWN
                    && !charge.rule.count().keeps(ending == Ending.FAILED)));
    for (HeldCharge charge :
        variables == null || held.isEmpty() ? List.<HeldCharge>of() : List.copyOf(held)) {
      Formula actualCost = charge.claim.actualCost();
      long permits = actualCost == null || variables == null ? -1 : actualCost.permits(variables);
      if (permits >= 0) {
        settle(other -> other.claim.sharesKeyWith(charge.claim), permits);
      }
    }
    borrowed.forEach(spare -> spare.held().takeAfresh());
    borrowed = List.of();
    standing = remove(charge -> true);
    standing.forEach(this::keep);
  }

  @Override
  public void close() {
    end(Ending.UNKNOWN, null);
  }

  @Override
  public synchronized void cancel() {
    if (!ended) {
      stop();
      giveBackAll();
    }
  }

  private void stop() {
    ended = true;
    if (pending != null) {
      pending.abandon();
    }
  }

  @Override
  public synchronized Decision decision() {
    return decision;
  }

  @Override
  public synchronized void settle(long actualCost) {
    Limiter.checked(actualCost);
    List<Claim> meant = paidWhere(claim -> claim.actualCost() != null);
    if (meant.isEmpty()) {
      // A request may have met only rules that count calls, which the handler knows nothing of.
      meant =
          paidWhere(
              claim -> !inRequest || claim.cost() != 1 || claim.rule().cost().formula() != null);
      List<String> names = meant.stream().map(claim -> claim.rule().name()).distinct().toList();
      if (names.size() > 1) {
        throw new IllegalStateException("Name the rule to settle, one of " + names);
      }
      if (names.isEmpty() && !paid.isEmpty() && inRequest) {
        log.warn(
            "settle(cost) found no rule with a cost or an actual-cost. Name the rule to settle");
      }
    }
    meant.forEach(claim -> settle(claim, actualCost));
  }

  private List<Claim> paidWhere(Predicate<Claim> which) {
    return paid.stream()
        .filter(claim -> !claim.rule().algorithm().holdsInFlight())
        .filter(which)
        .toList();
  }

  @Override
  public synchronized void settle(String rule, long actualCost) {
    Limiter.checked(actualCost);
    String name = Names.canonical(rule);
    Predicate<Rule> isNamed = each -> Names.canonical(each.name()).equals(name);
    if (paid.stream().map(Claim::rule).noneMatch(isNamed)) {
      engine.rules.named(rule);
    }
    settle(charge -> isNamed.test(charge.rule), actualCost);
  }

  /** Settles what was charged to one claim's rule and key. */
  public synchronized void settle(Claim claim, long actualCost) {
    settle(charge -> charge.claim.sharesKeyWith(claim), actualCost);
  }

  /** One key may have been charged in several steps, which together make its estimate. */
  private void settle(Predicate<HeldCharge> which, long actualCost) {
    Predicate<HeldCharge> open = which.and(charge -> !charge.isInFlight());
    List<HeldCharge> charges = remove(open);
    charges.forEach(this::keep);
    standing.stream().filter(open).forEach(charges::add);
    standing = standing.stream().filter(open.negate()).toList();
    while (!charges.isEmpty()) {
      HeldCharge first = charges.get(0);
      long unpaid = actualCost;
      for (HeldCharge step : charges) {
        if (step.claim.sharesKeyWith(first.claim)) {
          long used = Math.min(unpaid, step.claim.cost());
          giveBack(step, step.claim.cost() - used);
          unpaid -= used;
        }
      }
      charges.removeIf(step -> step.claim.sharesKeyWith(first.claim));
      if (unpaid > 0) {
        first.overdraw(unpaid, engine.clock.millis());
      }
    }
  }

  private void giveBackAll() {
    for (SparePermits.Spare spare : borrowed) {
      if (!engine.spares.keep(spare)) {
        held.add(spare.held());
      }
    }
    borrowed = List.of();
    giveBack(charge -> true);
  }

  synchronized void giveBack(Predicate<HeldCharge> which) {
    for (HeldCharge charge : remove(which)) {
      if (charge.isInFlight()) {
        engine.renewals.remove(charge);
      }
      giveBack(charge, charge.claim.cost());
    }
  }

  private void giveBack(HeldCharge charge, long permits) {
    if (permits > 0) {
      charge.giveBack(permits).thenRun(() -> engine.lines.wake(charge.claim));
    }
  }

  private void keep(HeldCharge charge) {
    if (charge.rule.finalCharges() != null) {
      charge.countAsFinal().thenRun(() -> engine.lines.wake(charge.claim));
    }
  }

  private List<HeldCharge> remove(Predicate<HeldCharge> which) {
    List<HeldCharge> removed = new ArrayList<>(0);
    held.removeIf(charge -> which.test(charge) && removed.add(charge));
    return removed;
  }
}
