package dev.ratelimit.internal.store.guard;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.store.Charge;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a store's refusals without asking it, so that a flood on an exhausted key stays on this
 * instance. A refusal is repeated only for the same key, quota and cost, only while every figure in
 * it holds, and for at most a second, so that a reset elsewhere is soon seen. Whatever changes the
 * client's usage from this instance ends it.
 *
 * <p>The table has a fixed size. Losing an entry only costs a call to the store.
 */
final class RecentRefusals {

  private static final int SLOTS = 1 << 14;
  private static final int MAX_PER_SLOT = 6;
  private static final long MAX_MILLIS = 1000;

  private final AtomicReferenceArray<PastRefusal @Nullable []> slots =
      new AtomicReferenceArray<>(SLOTS);
  private final AtomicIntegerArray changing = new AtomicIntegerArray(SLOTS);
  private final RateLimitClock clock;
  private final boolean enabled;

  RecentRefusals(RateLimitClock clock, boolean enabled) {
    this.clock = clock;
    this.enabled = enabled;
  }

  private static int slotOf(Charge charge) {
    return (charge.key().hashCode() * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SLOTS - 1);
  }

  /** What the store would answer now, if that is a known refusal. */
  @Nullable Decision find(Charge charge) {
    int slot = slotOf(charge);
    // Read again after the count, or a refund that ends in between would leave a stale refusal.
    PastRefusal[] entries =
        slots.get(slot) != null && changing.get(slot) == 0 ? slots.get(slot) : null;
    if (entries != null) {
      for (PastRefusal entry : entries) {
        if (isFor(entry, charge)) {
          long now = clock.millis();
          return now >= entry.answeredAt() && now < entry.until() ? entry.at(now) : null;
        }
      }
    }
    return null;
  }

  private static boolean isFor(PastRefusal refusal, Charge charge) {
    return refusal.charge().cost() == charge.cost()
        && refusal.charge().sharesKeyWith(charge)
        && refusal.charge().quota().equals(charge.quota());
  }

  /**
   * Keeps a refusal that the store, asked at {@code sentAt}, said would hold for the given time.
   */
  void remember(Charge charge, Decision refusal, long sentAt, long steadyMillis) {
    // Less a millisecond, because the two clocks do not tick together.
    long until = sentAt + Math.min(steadyMillis - 1, MAX_MILLIS);
    long now = clock.millis();
    if (!enabled || until <= now || now < sentAt) {
      return;
    }
    List<PastRefusal> kept = new ArrayList<>(List.of(new PastRefusal(charge, refusal, now, until)));
    PastRefusal[] entries = slots.get(slotOf(charge));
    for (int i = 0; entries != null && i < entries.length && kept.size() < MAX_PER_SLOT; i++) {
      if (entries[i].until() > now && !isFor(entries[i], charge)) {
        kept.add(entries[i]);
      }
    }
    slots.compareAndSet(slotOf(charge), entries, kept.toArray(new PastRefusal[0]));
  }

  /**
   * Repeats none of the client's refusals until a change to its usage has ended, and then forgets
   * them. Forgetting at once would miss a refusal that is on its way back from the store.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  void suspendDuring(CompletableFuture<?> change, Charge charge) {
    changing.incrementAndGet(slotOf(charge));
    change.whenComplete(
        (done, failure) -> {
          forget(charge);
          changing.decrementAndGet(slotOf(charge));
        });
  }

  void forget(Charge charge) {
    int slot = slotOf(charge);
    if (slots.get(slot) != null) {
      slots.set(slot, null);
    }
  }

  void clear() {
    for (int slot = 0; slot < SLOTS; slot++) {
      slots.set(slot, null);
    }
  }
}
