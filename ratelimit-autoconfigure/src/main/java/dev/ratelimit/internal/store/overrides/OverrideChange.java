package dev.ratelimit.internal.store.overrides;

import org.jspecify.annotations.Nullable;

/**
 * What a caller asks for. It becomes an entry when its time on the store's clock is known.
 *
 * @param millis how long it lasts: 0 removes, and {@link Long#MAX_VALUE} has no end
 * @param onlyExtends whether an entry that ends later stays as it is
 */
public record OverrideChange(String rule, String id, long limit, long millis, boolean onlyExtends) {

  /** The entry to put in place of the present one, or null if there is nothing to change. */
  @Nullable OverrideEntry replacing(@Nullable OverrideEntry present, long now) {
    long endsAt = millis == 0 ? 0 : now + Math.min(millis, OverrideEntry.NO_END - now);
    boolean idle = present == null ? millis == 0 : onlyExtends && present.endsAt() >= endsAt;
    return idle ? null : new OverrideEntry(rule, id, limit, endsAt, now);
  }
}
