package dev.ratelimit.internal.rule;

import dev.ratelimit.Limit;
import dev.ratelimit.LimitResolver;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.ThrottledLog;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Which quota a key gets: the application's {@link LimitResolver}, else its tier, else the rule.
 */
public final class QuotaResolver {

  private static final ThrottledLog log = new ThrottledLog(LimitResolver.class);

  /** A null quota is unlimited. */
  record Tier(String name, String upperCaseName, @Nullable Quota quota) {
    Tier(String name, @Nullable Quota quota) {
      this(name, name.toUpperCase(Locale.ROOT).replace('-', '_'), quota);
    }

    long limit() {
      return quota == null ? Long.MAX_VALUE : quota.limit();
    }
  }

  /** What the names of the tiers stand for. */
  enum Naming {
    /** Groups of callers, in any spelling. */
    GROUPS,
    /** Single callers, spelt exactly: another spelling is another key, with a quota of its own. */
    CALLERS,
    /** Single callers too, by names that may be API keys and so are never shown. */
    SECRETS
  }

  private final String rule;
  private final Quota base;
  private final Algorithm algorithm;
  private final @Nullable Supplier<LimitResolver> resolver;

  /** The most generous first, which is what a user with several roles gets. */
  private final List<Tier> tiers;

  /** Null where the tiers are roles. */
  private final @Nullable SingleSource tierBy;

  /** The rule's key, if its value names the tier. */
  private final @Nullable SingleSource tierKey;

  private final Naming naming;

  QuotaResolver(
      String rule,
      Quota base,
      Algorithm algorithm,
      @Nullable Supplier<LimitResolver> resolver,
      List<Tier> tiers,
      @Nullable SingleSource tierBy,
      @Nullable SingleSource tierKey,
      Naming naming) {
    this.rule = rule;
    this.base = base;
    this.algorithm = algorithm;
    this.resolver = resolver;
    this.tiers = tiers.stream().sorted(Comparator.comparingLong(Tier::limit).reversed()).toList();
    this.tierBy = tierBy;
    this.tierKey = tierKey;
    this.naming = naming;
  }

  /** The rule's own quota. */
  public Quota base() {
    return base;
  }

  /** The key's quota, or null if it is unlimited. */
  @Nullable Quota quotaOf(Key key, @Nullable Caller caller) {
    return resolver == null && tiers.isEmpty() ? base : resolve(key, tierOf(key, caller));
  }

  /** The same for a caller whose tier is known by name. */
  @Nullable Quota quotaInTier(Key key, String tier) {
    return resolve(key, named(tier));
  }

  /**
   * The rule's quota with another limit, or null if that is unlimited.
   *
   * @throws IllegalArgumentException if the limit is out of range
   */
  @Nullable Quota quotaOf(Limit limit) {
    if (limit.equals(Limit.UNLIMITED)) {
      return null;
    }
    long burst = algorithm.hasBurst() ? limit.burst() : limit.permits();
    Assert.isTrue(
        Math.max(limit.permits(), burst) <= algorithm.maxLimit(), "the limit is out of range");
    return new Quota(limit.permits(), base.windowMillis(), burst, base.maxWaitMillis());
  }

  private @Nullable Quota resolve(Key key, @Nullable Tier tier) {
    try {
      Limit own = resolver == null ? null : resolver.get().resolve(rule, key.written());
      if (own != null) {
        return quotaOf(own);
      }
    } catch (RuntimeException e) {
      log.warn(
          "The LimitResolver threw or gave a limit out of range (%s), so rule '%s' keeps its own"
              .formatted(e.getClass(), rule));
    }
    return tier != null ? tier.quota() : base;
  }

  private @Nullable Tier tierOf(Key key, @Nullable Caller caller) {
    if (key.source().equals(tierKey)) {
      return named(key.written());
    }
    if (caller == null) {
      return null;
    }
    if (tierBy != null) {
      return named(tierBy.tierOf(caller));
    }
    for (Tier tier : tiers) {
      if (caller.hasRole(tier.upperCaseName()) || caller.hasRole(tier.name())) {
        return tier;
      }
    }
    return null;
  }

  /** Punctuation counts here: the user "a.b" is not the user "ab". */
  private @Nullable Tier named(@Nullable String name) {
    for (Tier tier : tiers) {
      if ((naming == Naming.GROUPS || (tierKey != null && tierKey.ignoresCase()))
          ? tier.name().equalsIgnoreCase(name) || tier.upperCaseName().equalsIgnoreCase(name)
          : tier.name().equals(name)) {
        return tier;
      }
    }
    return null;
  }

  @Nullable SingleSource tierSource() {
    return tierBy;
  }

  boolean needsUser() {
    return !tiers.isEmpty() && (tierBy == null || tierBy.needsUser());
  }

  /** The tiers' source, or null if there are no tiers. */
  public @Nullable String tierBy() {
    return tiers.isEmpty() ? null : tierBy == null ? "role" : tierBy.toString();
  }

  /** Each tier's limit, for people to read. Secret names give way to numbers. */
  Map<String, String> tiers() {
    Map<String, String> limits = new LinkedHashMap<>();
    for (Tier tier : tiers) {
      String name = naming == Naming.SECRETS ? "#" + (limits.size() + 1) : tier.name();
      limits.put(name, tier.quota() == null ? "unlimited" : "" + tier.limit());
    }
    return limits;
  }
}
