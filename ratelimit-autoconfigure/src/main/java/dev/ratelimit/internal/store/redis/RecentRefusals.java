package dev.ratelimit.internal.store.redis;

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
 * Repeats Redis's refusals without asking it, so that a flood on an exhausted key stays on this
 * instance. A refusal is repeated only for the same key, quota and cost, only while every figure in
 * it holds, and for at most a second, so that a reset elsewhere is soon seen. Whatever changes the
 * client's usage from this instance ends it.
 *
 * <p>The table has a fixed size. Losing an entry only costs a call to Redis.
 */
final class RecentRefusals {

  private static final int SLOTS = 1 << 14;
  private static final int MAX_PER_SLOT = 6;
  private static final long MAX_MILLIS = 1000;

  private record Entry(Charge charge, Decision decision, long answeredAt, long until) {

    boolean isFor(Charge other) {
      return charge.cost() == other.cost()
          && charge.sharesKeyWith(other)
          && charge.quota().equals(other.quota());
    }
  }

  private final AtomicReferenceArray<Entry @Nullable []> slots = new AtomicReferenceArray<>(SLOTS);
  private final AtomicIntegerArray restoring = new AtomicIntegerArray(SLOTS);
  private final RateLimitClock clock;
  private final boolean enabled;

  RecentRefusals(RateLimitClock clock, boolean enabled) {
    this.clock = clock;
    this.enabled = enabled;
  }

  private static int slotOf(Charge charge) {
    return (charge.key().hashCode() * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SLOTS - 1);
  }

  /** What Redis would answer now, if that is a known refusal. */
  @Nullable Decision find(Charge charge) {
    int slot = slotOf(charge);
    // Read again after the count, or a refund that ends in between would leave a stale refusal.
    Entry[] entries = slots.get(slot) != null && restoring.get(slot) == 0 ? slots.get(slot) : null;
    if (entries != null) {
      for (Entry entry : entries) {
        if (entry.isFor(charge)) {
          long now = clock.millis();
          return now >= entry.answeredAt() && now < entry.until()
              ? later(entry.decision(), now - entry.answeredAt())
              : null;
        }
      }
    }
    return null;
  }

  private static Decision later(Decision refusal, long millis) {
    return new Decision(
        refusal.status(),
        refusal.limit(),
        refusal.remaining(),
        refusal.waitMillis() - millis,
        refusal.resetMillis() - millis,
        refusal.decidedAt() + millis,
        0);
  }

  /** Keeps a refusal that Redis, asked at {@code sentAt}, said would hold for the given time. */
  void remember(Charge charge, Decision refusal, long sentAt, long steadyMillis) {
    // Less a millisecond, because the two clocks do not tick together.
    long until = sentAt + Math.min(steadyMillis - 1, MAX_MILLIS);
    long now = clock.millis();
    if (!enabled || until <= now || now < sentAt) {
      return;
    }
    List<Entry> kept = new ArrayList<>(List.of(new Entry(charge, refusal, now, until)));
    Entry[] entries = slots.get(slotOf(charge));
    for (int i = 0; entries != null && i < entries.length && kept.size() < MAX_PER_SLOT; i++) {
      if (entries[i].until() > now && !entries[i].isFor(charge)) {
        kept.add(entries[i]);
      }
    }
    slots.compareAndSet(slotOf(charge), entries, kept.toArray(new Entry[0]));
  }

  /** Ends the refusals of the clients whose usage these charges have changed. */
  void forgetTaken(List<Charge> charges) {
    for (Charge charge : charges) {
      if (charge.takes()) {
        forget(charge);
      }
    }
  }

  /**
   * Repeats none of the client's refusals until a refund or reset has ended, and then forgets them.
   * Forgetting at once would miss a refusal that is on its way back from Redis.
   */
  CompletableFuture<?> suspendDuring(CompletableFuture<?> restoration, Charge charge) {
    restoring.incrementAndGet(slotOf(charge));
    return restoration.whenComplete(
        (done, failure) -> {
          forget(charge);
          restoring.decrementAndGet(slotOf(charge));
        });
  }

  private void forget(Charge charge) {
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
