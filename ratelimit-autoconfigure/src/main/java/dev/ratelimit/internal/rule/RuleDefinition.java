package dev.ratelimit.internal.rule;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * A rule as it is written. Null means not set.
 *
 * @param name Name of the rule, where rules are written as a list.
 * @param limit Permits per window, 0 to 1,000,000,000. 0 refuses everything.
 * @param window Length of the window, 1ms to 366d. A bare number is seconds.
 * @param algorithm Built-in algorithm, or the name of an algorithm bean.
 * @param burst Capacity of a token bucket, or queue size of a leaky bucket. The limit by default.
 * @param maxWait Longest that a leaky bucket holds a request. 5s by default.
 * @param key Key source; several make a compound key. ip-address by default.
 * @param paths Path patterns that the filter limits.
 * @param excludePaths Path patterns that are left out.
 * @param methods HTTP methods that the filter limits. All by default.
 * @param store Store of this rule, if not the application's.
 * @param failurePolicy What happens when the store fails.
 * @param cost Permits per request, as a number or a SpEL expression over #request. 1 by default.
 * @param when SpEL condition over #request under which the rule applies.
 * @param count Which requests count. All by default.
 * @param blockFor How long a key is refused once it is over the limit.
 * @param mode Whether to enforce the rule, or only count and report.
 * @param tierBy Key source that names the caller's tier, or "role".
 * @param tiers Limits by tier.
 * @param lease Most permits to take from Redis at once and spend locally.
 */
public record RuleDefinition(
    @Nullable String name,
    @Nullable Long limit,
    @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration window,
    @Nullable String algorithm,
    @Nullable Long burst,
    @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration maxWait,
    @DefaultValue("ip-address") List<String> key,
    @DefaultValue List<String> paths,
    @DefaultValue List<String> excludePaths,
    @DefaultValue List<String> methods,
    @Nullable StoreType store,
    @Nullable FailurePolicy failurePolicy,
    @Nullable String cost,
    @Nullable String when,
    @DefaultValue("all") Count count,
    @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration blockFor,
    @DefaultValue("enforce") Mode mode,
    @Nullable String tierBy,
    @DefaultValue Map<String, Tier> tiers,
    @Nullable Long lease) {

  /**
   * One tier of a rule.
   *
   * @param limit Permits per window, or "unlimited".
   * @param burst Capacity or queue size. The tier's limit by default.
   */
  public record Tier(@Nullable String limit, @Nullable Long burst) {}
}
