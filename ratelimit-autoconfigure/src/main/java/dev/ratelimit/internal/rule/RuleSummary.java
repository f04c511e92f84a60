package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Names;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** A rule's effective settings under their property names, for the log and the actuator. */
public final class RuleSummary {

  private RuleSummary() {}

  public static Map<String, Object> of(Rule rule) {
    Quota quota = rule.quotas().base();
    Algorithm algorithm = rule.algorithm();
    Scope scope = rule.scope();
    BlockFor blockFor = rule.blockFor();
    Map<String, @Nullable Object> all = new LinkedHashMap<>();
    all.put("name", rule.name());
    all.put("limit", quota.limit());
    CalendarWindow calendar = algorithm instanceof CalendarWindow each ? each : null;
    all.put("window", calendar != null ? Names.of(calendar.period()) : time(quota.windowMillis()));
    all.put(
        "time-zone",
        calendar == null
            ? null
            : calendar.zone().equals(ZoneOffset.UTC) ? "UTC" : calendar.zone().getId());
    all.put("key", rule.key().toString());
    all.put("algorithm", rule.algorithmName());
    all.put("burst", algorithm.hasBurst() ? quota.burst() : null);
    long maxWait = Math.max(quota.maxWaitMillis(), rule.maxWaitMillis());
    all.put("max-wait", algorithm.paces() || maxWait > 0 ? time(maxWait) : null);
    all.put("hosts", unlessEmpty(scope.hosts()));
    all.put("paths", unlessEmpty(scope.paths()));
    all.put("exclude-paths", unlessEmpty(scope.excludePaths()));
    all.put("methods", unlessEmpty(scope.methods()));
    all.put("when", scope.when() == null ? null : scope.when().toString());
    all.put("cost", rule.cost().equals(Cost.ONE) ? null : rule.cost().toString());
    all.put("actual-cost", rule.actualCost() == null ? null : rule.actualCost().toString());
    all.put("count", rule.count() == Count.ALL ? null : Names.of(rule.count()));
    all.put("block-for", blockFor == null ? null : time(blockFor.millis()));
    all.put("mode", rule.isShadow() ? Names.of(rule.mode()) : null);
    all.put("tier-by", rule.quotas().tierBy());
    all.put("tiers", rule.quotas().tierBy() == null ? null : rule.quotas().tiers());
    all.put("store", rule.placement().name());
    all.put("failure-policy", Names.of(rule.failurePolicy()));
    // Any other property has no default to work out and no secret to hide.
    rule.text()
        .properties()
        .forEach(
            (property, value) -> {
              if (!all.containsKey(RuleProperties.baseOf(property))) {
                all.put(property, value);
              }
            });
    Map<String, Object> set = new LinkedHashMap<>();
    all.forEach((name, value) -> set.compute(name, (key, none) -> value));
    return set;
  }

  private static @Nullable List<String> unlessEmpty(Collection<String> values) {
    return values.isEmpty() ? null : List.copyOf(values);
  }

  private static String time(long millis) {
    ChronoUnit unit =
        Stream.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS)
            .filter(each -> millis % each.getDuration().toMillis() == 0)
            .findFirst()
            .orElse(ChronoUnit.MILLIS);
    return DurationStyle.SIMPLE.print(Duration.ofMillis(millis), unit);
  }
}
