package dev.ratelimit.internal.rule;

import dev.ratelimit.Limit;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Digests;
import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.store.overrides.OverrideChange;
import dev.ratelimit.internal.store.overrides.OverrideEntry;
import dev.ratelimit.internal.store.overrides.OverrideStore;
import dev.ratelimit.internal.store.overrides.OverrideTable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What an operator or a partner has put ahead of the configured limits. Questions are answered from
 * memory. A change fails if the rule's store does.
 */
public final class Overrides {
  /** The most that one page of a listing holds. */
  private static final int MAX_PAGE = 1000;

  private static final ThrottledLog log = new ThrottledLog(Overrides.class);

  /**
   * A key's own limit.
   *
   * @param limit permits per window; 0 is a ban
   * @param millisLeft until it ends, or one window if it lasts until it is removed
   */
  record KeyLimit(long limit, long millisLeft) {}

  private final Map<String, String> ruleIds = new ConcurrentHashMap<>();

  /** When the pauses end that a partner has asked for and the store has not taken, by rule. */
  private final Map<String, Long> unsharedPauses = new ConcurrentHashMap<>();

  /** What stands for a key in the store and in listings. */
  public static String idOf(Key key) {
    return Digests.of(key.stored(), OverrideEntry.ID_LENGTH);
  }

  private String idOf(Rule rule) {
    String id = ruleIds.get(rule.name());
    return id != null
        ? id
        : ruleIds.computeIfAbsent(
            rule.name(), name -> Digests.of(Names.canonical(name), OverrideEntry.RULE_LENGTH));
  }

  private static OverrideStore storeOf(Rule rule) {
    return rule.placement().overrides();
  }

  private @Nullable OverrideEntry entryOf(Rule rule, Key key) {
    OverrideTable table = storeOf(rule).table();
    return table.isEmpty() || !table.hasKeysOf(idOf(rule))
        ? null
        : table.get(idOf(rule), idOf(key));
  }

  @Nullable KeyLimit of(Rule rule, Key key) {
    OverrideEntry entry = entryOf(rule, key);
    long left = entry == null ? 0 : entry.endsAt() - storeOf(rule).now();
    if (entry == null || left <= 0) {
      return null;
    }
    // Since the override was set, the rule may have changed to an algorithm with a lower maximum.
    long limit =
        entry.limit() == Limit.UNLIMITED.permits()
            ? entry.limit()
            : Math.min(entry.limit(), rule.algorithm().maxLimit());
    return new KeyLimit(limit, entry.endsAt() == OverrideEntry.NO_END ? rule.windowMillis() : left);
  }

  /** The key's override, if one is in force. */
  public @Nullable LimitOverride find(Rule rule, Key key) {
    OverrideEntry entry = entryOf(rule, key);
    return entry == null || entry.endsAt() <= storeOf(rule).now() ? null : shown(entry);
  }

  /** A page of the rule's overrides, in the order of their ids. */
  public List<LimitOverride> list(Rule rule, @Nullable String afterId, int size) {
    Assert.isTrue(size >= 1 && size <= MAX_PAGE, "A page holds 1 to " + MAX_PAGE + " overrides");
    OverrideStore store = storeOf(rule);
    return store
        .table()
        .after(idOf(rule), Objects.requireNonNullElse(afterId, ""), store.now())
        .limit(size)
        .map(Overrides::shown)
        .toList();
  }

  private static LimitOverride shown(OverrideEntry entry) {
    return new LimitOverride(
        entry.id(),
        entry.limit(),
        Instant.ofEpochMilli(entry.madeAt()),
        entry.endsAt() == OverrideEntry.NO_END ? null : Instant.ofEpochMilli(entry.endsAt()));
  }

  /** With no duration, it lasts until it is removed. */
  public CompletableFuture<?> set(Rule rule, String id, long limit, @Nullable Duration duration) {
    long most = rule.algorithm().maxLimit();
    Assert.isTrue(
        (limit >= 0 && limit <= most) || limit == Limit.UNLIMITED.permits(),
        () -> "A limit of rule '" + rule.name() + "' is 0 to " + most + ", or unlimited");
    long millis = duration == null ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.convert(duration);
    Assert.isTrue(millis > 0, "An override lasts at least 1ms");
    return change(rule, new OverrideChange(idOf(rule), checked(id), limit, millis, false));
  }

  public CompletableFuture<?> remove(Rule rule, String id) {
    return change(rule, new OverrideChange(idOf(rule), checked(id), 0, 0, false));
  }

  private static String checked(String id) {
    Assert.isTrue(
        id.length() == OverrideEntry.ID_LENGTH && id.matches("[\\w-]+"),
        "That is not an id as listings give them");
    return id;
  }

  /** How long the whole rule is still paused, or 0. */
  public long pausedMillis(Rule rule) {
    OverrideStore store = storeOf(rule);
    // Unshared first: a pause moves from there to the table, and could otherwise be missed in both.
    Long unshared = unsharedPauses.isEmpty() ? null : unsharedPauses.get(idOf(rule));
    OverrideTable table = store.table();
    OverrideEntry shared = table.isEmpty() ? null : table.get(idOf(rule), OverrideEntry.PAUSE);
    long endsAt = Math.max(unshared == null ? 0 : unshared, shared == null ? 0 : shared.endsAt());
    return endsAt == 0 ? 0 : Math.max(0, endsAt - store.now());
  }

  /** Replaces any pause of the rule. Zero ends it. */
  public CompletableFuture<?> pause(Rule rule, Duration duration) {
    long millis = TimeUnit.MILLISECONDS.convert(duration);
    Assert.isTrue(millis >= 0 && millis <= Quota.MAX_WINDOW_MILLIS, "A pause lasts 0 to 366d");
    return change(rule, new OverrideChange(idOf(rule), OverrideEntry.PAUSE, 0, millis, false))
        .thenRun(() -> unsharedPauses.remove(idOf(rule)));
  }

  /** Pauses for at least this long: here at once, even in an outage, and elsewhere soon. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void pauseAtLeast(Rule rule, long millis) {
    if (millis > pausedMillis(rule)) {
      String id = idOf(rule);
      long endsAt = storeOf(rule).now() + millis;
      unsharedPauses.merge(id, endsAt, Math::max);
      change(rule, new OverrideChange(id, OverrideEntry.PAUSE, 0, millis, true))
          .thenRun(
              () -> unsharedPauses.computeIfPresent(id, (same, end) -> end > endsAt ? end : null));
    }
  }

  private static CompletableFuture<?> change(Rule rule, OverrideChange change) {
    if (!storeOf(rule).isShared() && !rule.placement().local()) {
      log.warn(
          "The store %s has no place for overrides and pauses, so those of rule '%s' hold on this instance only, until it restarts"
              .formatted(rule.placement().name(), rule.name()));
    }
    return storeOf(rule).change(change);
  }

  /** Forgets the pauses that have not reached a store. */
  public void clear() {
    unsharedPauses.clear();
  }
}
