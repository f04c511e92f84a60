package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.store.guard.Request.Operation;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a store has refused. {@link RecentRefusals} spare it a flood while it is up, and {@link
 * LastingRefusals} stand in for it when it does not answer.
 */
final class RememberedRefusals {

  /** Stands in for a rule whose answer was not needed, because another is known to refuse. */
  private static final Decision NOT_ASKED = Decision.UNLIMITED;

  private final UsageChanges changes = new UsageChanges();
  private final RecentRefusals recent;
  private final LastingRefusals lasting;
  private final Function<Charge, @Nullable Decision> findRecent;

  RememberedRefusals(RateLimitClock clock, boolean repeatsWhileUp) {
    recent = new RecentRefusals(changes, clock, repeatsWhileUp);
    lasting = new LastingRefusals(clock, LastingRefusals.defaultCapacity());
    findRecent = recent::find;
  }

  /** What the store would answer now, if that is a known refusal. */
  @Nullable Decision recent(Charge charge) {
    return charge.kind() == Charge.Kind.FORCE ? null : recent.find(charge);
  }

  /** The same for a request. One that takes nothing is a question, and gets a fresh answer. */
  @Nullable List<Decision> recent(List<Charge> charges) {
    List<Decision> known = answer(charges, findRecent);
    return known != null && charges.stream().anyMatch(Charge::takes) ? known : null;
  }

  /** The answer to a request if the store has refused one of its charges, for a time not yet up. */
  @Nullable List<Decision> lasting(List<Charge> charges) {
    return answer(charges, lasting::find);
  }

  private static @Nullable List<Decision> answer(
      List<Charge> charges, Function<Charge, @Nullable Decision> refusalOf) {
    List<Decision> decisions = null;
    for (int i = 0; i < charges.size(); i++) {
      if (charges.get(i).kind() == Charge.Kind.FORCE) {
        return null;
      }
      Decision refusal = refusalOf.apply(charges.get(i));
      if (refusal != null) {
        if (decisions == null) {
          decisions = new ArrayList<>(Collections.nCopies(charges.size(), NOT_ASKED));
        }
        decisions.set(i, refusal);
      }
    }
    return decisions;
  }

  /**
   * While a refund, reset or forced charge is under way, its key's refusals are not repeated, and
   * when it ends they are forgotten. Forgetting them now would miss one that is on its way back
   * from the store.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  void beforeSending(Request request) {
    request.changesMark = changes.mark();
    if (request.operation == Operation.RESET || request.isOwed()) {
      for (Charge charge : request.charges) {
        changes.begin(charge);
        request.whenComplete((done, failure) -> changes.end(charge, () -> recent.forget(charge)));
      }
    }
    if (request.operation == Operation.REFUND) {
      lasting.forget(request.charges.get(0));
    }
  }

  /** Takes note of the store's answer. */
  void learn(Request request, List<Decision> decisions) {
    if (request.operation == Operation.ACQUIRE) {
      learnFromAcquire(request, decisions);
    } else if (request.operation == Operation.REFUND || request.operation == Operation.RESET) {
      forget(request.charges.get(0));
    }
  }

  void forget(Charge charge) {
    recent.forget(charge);
    lasting.forget(charge);
  }

  private void learnFromAcquire(Request request, List<Decision> decisions) {
    boolean allFit = true;
    for (int i = 0; i < decisions.size(); i++) {
      Charge charge = request.charges.get(i);
      Decision decision = decisions.get(i);
      allFit &= decision.allowed();
      if (decision.allowed()) {
        lasting.fitted(charge);
      } else if (!charge.keyspace().algorithm().holdsInFlight()) {
        // A permit in flight may come back at any moment, through any instance.
        long sentAt = request.sentAtMillis;
        recent.remember(charge, decision, sentAt, request.steadyMillisOf(i, decision));
        lasting.remember(charge, decision, sentAt);
        // A refund or reset has ended meanwhile, and the store may have refused before running it.
        if (changes.hasEndedSince(request.changesMark, charge)) {
          recent.forget(charge);
        }
      }
    }
    for (int i = 0; allFit && i < decisions.size(); i++) {
      Charge charge = request.charges.get(i);
      if (charge.takes() && decisions.get(i).remaining() == 0) {
        // This rule is now used up. Repeating another rule's refusal could hide its longer wait.
        recent.forgetClient(charge);
      } else if (charge.takes()) {
        recent.forget(charge);
      }
    }
  }

  void sweep() {
    lasting.sweep();
  }

  void clear() {
    recent.clear();
    lasting.clear();
  }
}
