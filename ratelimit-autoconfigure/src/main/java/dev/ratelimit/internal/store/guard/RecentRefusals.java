package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a store's refusals without asking it, so that a flood on an exhausted key stays on this
 * instance. A refusal is repeated only for the same key, quota and cost, only while every figure in
 * it holds, and for at most a second, so that a reset elsewhere is soon seen. Whatever changes that
 * usage from this instance ends it.
 *
 * <p>The table has a fixed size, and keeps a client's refusals under all rules in one slot. Losing
 * an entry only costs a call to the store.
 */
final class RecentRefusals {

  private static final int SLOTS = 1 << 14;
  private static final int MAX_PER_SLOT = 6;
  private static final long MAX_MILLIS = 1000;

  private final AtomicReferenceArray<PastRefusal @Nullable []> slots =
      new AtomicReferenceArray<>(SLOTS);

  private final UsageChanges changes;
  private final RateLimitClock clock;
  private final boolean enabled;

  RecentRefusals(UsageChanges changes, RateLimitClock clock, boolean enabled) {
    this.changes = changes;
    this.clock = clock;
    this.enabled = enabled;
  }

  private static int slotOf(Charge charge) {
    return (charge.key().hashCode() * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SLOTS - 1);
  }

  /** What the store would answer now, if that is a known refusal. */
  @Nullable Decision find(Charge charge) {
    int slot = slotOf(charge);
    if (slots.get(slot) == null || changes.isUnderWay(charge)) {
      return null;
    }
    // Read only now: a refund that ended just before the check has cleared the slot.
    PastRefusal[] refusals = slots.get(slot);
    for (int i = 0; refusals != null && i < refusals.length; i++) {
      PastRefusal refusal = refusals[i];
      if (isFor(refusal, charge)) {
        long now = clock.millis();
        return now >= refusal.answeredAt() && now < refusal.until() ? refusal.at(now) : null;
      }
    }
    return null;
  }

  private static boolean isFor(PastRefusal refusal, Charge charge) {
    return refusal.charge().cost() == charge.cost()
        && refusal.charge().sharesKeyWith(charge)
        && refusal.charge().quota().equals(charge.quota());
  }

  /** Keeps a refusal that the store, asked at {@code sentAt}, said would hold for that long. */
  void remember(Charge charge, Decision decision, long sentAt, long steadyMillis) {
    // Less a millisecond, because the two clocks do not tick together.
    long until = sentAt + Math.min(steadyMillis - 1, MAX_MILLIS);
    long now = clock.millis();
    if (!enabled || until <= now || now < sentAt) {
      return;
    }
    List<PastRefusal> kept = new ArrayList<>(MAX_PER_SLOT);
    kept.add(new PastRefusal(charge, decision, now, until));
    PastRefusal[] earlier = slots.get(slotOf(charge));
    for (int i = 0; earlier != null && i < earlier.length && kept.size() < MAX_PER_SLOT; i++) {
      if (earlier[i].until() > now && !isFor(earlier[i], charge)) {
        kept.add(earlier[i]);
      }
    }
    slots.compareAndSet(slotOf(charge), earlier, kept.toArray(new PastRefusal[0]));
  }

  /** Ends the refusals of the charge's client under the charge's rule. */
  void forget(Charge charge) {
    if (slots.get(slotOf(charge)) != null) {
      long now = clock.millis();
      slots.updateAndGet(slotOf(charge), refusals -> othersThan(charge, refusals, now));
    }
  }

  private static PastRefusal @Nullable [] othersThan(
      Charge charge, PastRefusal @Nullable [] refusals, long now) {
    if (refusals == null) {
      return null;
    }
    PastRefusal[] others =
        Arrays.stream(refusals)
            .filter(refusal -> refusal.until() > now && !refusal.charge().sharesKeyWith(charge))
            .toArray(PastRefusal[]::new);
    return others.length == 0 ? null : others;
  }

  /** Ends the refusals of the charge's client under every rule. */
  void forgetClient(Charge charge) {
    if (slots.get(slotOf(charge)) != null) {
      slots.set(slotOf(charge), null);
    }
  }

  void clear() {
    for (int slot = 0; slot < SLOTS; slot++) {
      slots.set(slot, null);
    }
  }
}
