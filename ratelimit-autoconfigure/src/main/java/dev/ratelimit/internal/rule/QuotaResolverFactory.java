package dev.ratelimit.internal.rule;

import dev.ratelimit.LimitResolver;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/** Checks the numbers of a rule and of its tiers. */
final class QuotaResolverFactory {

  private final KeySources keySources;
  private final @Nullable Supplier<LimitResolver> resolver;

  QuotaResolverFactory(KeySources keySources) {
    this.keySources = keySources;
    ListableBeanFactory beans = keySources.beans();
    // Fetched on first use, since it may itself need the limiter.
    resolver =
        beans.getBeanNamesForType(LimitResolver.class, true, false).length == 0
            ? null
            : new LazyBean<>(() -> beans.getBean(LimitResolver.class));
  }

  QuotaResolver create(
      RuleText text,
      RuleDefinition rule,
      Algorithm algorithm,
      KeySource key,
      long window,
      long maxWait) {
    if (rule.limit() == null) {
      throw text.mistake("limit", "missing");
    }
    var numbers = new Numbers(text, algorithm, window, maxWait);

    List<QuotaResolver.Tier> tiers = new ArrayList<>();
    rule.tiers()
        .forEach((name, tier) -> tiers.add(new QuotaResolver.Tier(name, numbers.of(name, tier))));
    String tierBy = rule.tierBy();
    text.require(tierBy != null || tiers.isEmpty(), "tier-by", "missing, though there are tiers");
    text.require(tierBy == null || !tiers.isEmpty(), "tier-by", "there are no tiers");
    SingleSource source = tierBy == null ? null : tierSource(text, tierBy);
    text.require(source == null || !source.isGlobal(), "tier-by", "global names no tier");
    return new QuotaResolver(
        text.name(),
        numbers.of("", rule.limit(), rule.burst()),
        algorithm,
        resolver,
        tiers,
        source,
        source != null && source.readsAs(key) ? key.parts().get(0) : null,
        source == null ? QuotaResolver.Naming.GROUPS : naming(source, key));
  }

  private QuotaResolver.Naming naming(SingleSource tierBy, KeySource key) {
    boolean namesCallers =
        tierBy.is(SingleSource.Kind.CLIENT_ID)
            || (tierBy.is(SingleSource.Kind.HEADER)
                && tierBy.name().equalsIgnoreCase(keySources.clientIdHeader()))
            || key.parts().stream().anyMatch(tierBy::isSameValue);
    if (!namesCallers) {
      return QuotaResolver.Naming.GROUPS;
    }
    return tierBy.kind().mayBeSecret()
        ? QuotaResolver.Naming.SECRETS
        : QuotaResolver.Naming.CALLERS;
  }

  private @Nullable SingleSource tierSource(RuleText text, String spec) {
    try {
      return Names.canonical(spec).equals("role")
          ? null
          : keySources.single(text.origin() + "tier-by", text.name(), spec, Set.of());
    } catch (InvalidConfigurationException e) {
      throw text.mistake("tier-by", "not a key source, or no KeyResolver bean has that name");
    }
  }

  private record Numbers(RuleText text, Algorithm algorithm, long window, long maxWait) {

    @Nullable Quota of(String tierName, RuleDefinition.Tier tier) {
      String prefix = "tiers[" + tierName + "].";
      String limit = tier.limit();
      if ("unlimited".equalsIgnoreCase(limit)) {
        text.require(tier.burst() == null, prefix + "burst", "an unlimited tier has no burst");
        return null;
      }
      if (limit == null || !limit.matches("\\d{1,18}")) {
        throw text.mistake(prefix + "limit", limit, limit == null ? "missing" : "cannot be read");
      }
      return of(prefix, Long.parseLong(limit), tier.burst());
    }

    Quota of(String prefix, long limit, @Nullable Long burst) {
      if (limit < 0 || limit > algorithm.maxLimit()) {
        throw text.mistake(prefix + "limit", limit, "out of range");
      }
      if (burst != null && !algorithm.hasBurst()) {
        throw text.mistake(prefix + "burst", burst, "this algorithm has no burst");
      }
      if (burst != null && burst > algorithm.maxLimit()) {
        throw text.mistake(prefix + "burst", burst, "the burst is out of range");
      }
      try {
        return new Quota(limit, window, burst != null ? burst : limit, maxWait);
      } catch (IllegalArgumentException e) {
        throw text.mistake(prefix + "burst", burst, String.valueOf(e.getMessage()));
      }
    }
  }
}
