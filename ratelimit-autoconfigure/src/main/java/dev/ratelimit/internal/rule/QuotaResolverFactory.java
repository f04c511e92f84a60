package dev.ratelimit.internal.rule;

import dev.ratelimit.LimitResolver;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Checks the numbers of a rule and of its tiers. */
final class QuotaResolverFactory {

  private static final Duration DEFAULT_MAX_WAIT = Duration.ofSeconds(5);

  private final KeySources keySources;
  private final @Nullable Supplier<LimitResolver> resolver;

  QuotaResolverFactory(KeySources keySources) {
    this.keySources = keySources;
    ListableBeanFactory beans = keySources.beans();
    // Fetched on first use, since it may itself need the limiter.
    resolver =
        beans.getBeanNamesForType(LimitResolver.class, true, false).length == 0
            ? null
            : SingletonSupplier.of(() -> beans.getBean(LimitResolver.class))::obtain;
  }

  QuotaResolver create(RuleText text, RuleDefinition rule, Algorithm algorithm, KeySource key) {
    if (rule.limit() == null || rule.window() == null) {
      throw text.mistake(rule.limit() == null ? "limit" : "window", "missing");
    }
    text.require(
        rule.maxWait() == null || algorithm.paces(), "max-wait", "this algorithm does not pace");
    long window = millis(text, "window", rule.window(), 1);
    long maxWait =
        millis(text, "max-wait", Objects.requireNonNullElse(rule.maxWait(), DEFAULT_MAX_WAIT), 0);
    var numbers = new Numbers(text, algorithm, window, maxWait);

    List<QuotaResolver.Tier> tiers = new ArrayList<>();
    rule.tiers().forEach((name, tier) -> tiers.add(new QuotaResolver.Tier(name, numbers.of(name, tier))));
    String tierBy = rule.tierBy();
    text.require(tierBy != null || tiers.isEmpty(), "tier-by", "missing, though there are tiers");
    text.require(tierBy == null || !tiers.isEmpty(), "tier-by", "there are no tiers");
    SingleSource source = tierBy == null ? null : tierSource(text, tierBy);
    text.require(source == null || source.globalKey() == null, "tier-by", "global names no tier");
    return new QuotaResolver(
        text.name(),
        numbers.of("", rule.limit(), rule.burst()),
        algorithm.hasBurst(),
        resolver,
        tiers,
        source,
        source != null && source.toString().equals(key.toString()),
        source == null ? QuotaResolver.Naming.GROUPS : naming(source.toString(), key));
  }

  private QuotaResolver.Naming naming(String tierBy, KeySource key) {
    boolean namesCallers =
        Stream.concat(
                Stream.of("client-id", "header:" + keySources.clientIdHeader()),
                Stream.of(key.toString().split(",", -1)))
            .anyMatch(tierBy::equalsIgnoreCase);
    if (!namesCallers) {
      return QuotaResolver.Naming.GROUPS;
    }
    return tierBy.matches("client-id|(header|param|cookie):.*")
        ? QuotaResolver.Naming.SECRETS
        : QuotaResolver.Naming.CALLERS;
  }

  private @Nullable SingleSource tierSource(RuleText text, String spec) {
    try {
      return Names.canonical(spec).equals("role")
          ? null
          : keySources.single(text.origin() + "tier-by", text.name(), spec);
    } catch (InvalidConfigurationException e) {
      throw text.mistake("tier-by", "not a key source, or no KeyResolver bean has that name");
    }
  }

  static long millis(RuleText text, String property, Duration time, long least) {
    text.require(
        time.compareTo(Duration.ofMillis(least)) >= 0
            && time.compareTo(Duration.ofMillis(Quota.MAX_WINDOW_MILLIS)) <= 0,
        property,
        "out of range");
    text.require(time.toNanos() % 1_000_000 == 0, property, "finer than a millisecond");
    return time.toMillis();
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
      if (limit < 0 || limit > Quota.MAX_PERMITS) {
        throw text.mistake(prefix + "limit", limit, "out of range");
      }
      if (burst != null && !algorithm.hasBurst()) {
        throw text.mistake(prefix + "burst", burst, "this algorithm has no burst");
      }
      try {
        return new Quota(limit, window, burst != null ? burst : limit, maxWait);
      } catch (IllegalArgumentException e) {
        throw text.mistake(prefix + "burst", burst, String.valueOf(e.getMessage()));
      }
    }
  }
}
