package dev.ratelimit.internal.http;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.store.guard.GuardedStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.http.server.PathContainer;

/**
 * Rejects rules that put more charges on one request than a shared store takes in a call. It tries
 * a path made from each pattern, so it rejects none that would work.
 */
final class CrowdedPaths {

  private CrowdedPaths() {}

  static void reject(RuleSet rules) {
    Map<String, List<Rule>> byStore =
        rules.all().stream()
            .filter(CrowdedPaths::alwaysJoinsTheCall)
            .collect(Collectors.groupingBy(rule -> rule.placement().name()));
    byStore.values().forEach(CrowdedPaths::rejectOnOneStore);
  }

  private static boolean alwaysJoinsTheCall(Rule rule) {
    return !rule.placement().local()
        && !rule.isShadow()
        && !rule.scope().isOutbound()
        && rule.scope().when() == null;
  }

  private static void rejectOnOneStore(List<Rule> rules) {
    if (rules.stream().mapToInt(CrowdedPaths::chargesOf).sum() <= GuardedStore.MAX_CHARGES) {
      return;
    }
    var routes = new Routes(rules);
    for (Rule rule : rules) {
      Set<String> methods = rule.scope().methods();
      for (String pattern : rule.scope().paths()) {
        var path = PathContainer.parsePath(pattern.replaceAll("\\{[^/]*}|[*?]+", "x"));
        int charges =
            routes.match(methods.stream().findFirst().orElse("GET"), path).stream()
                .mapToInt(match -> chargesOf(match.rule()))
                .sum();
        if (charges > GuardedStore.MAX_CHARGES) {
          throw new InvalidConfigurationException(
              "ratelimit.rules." + rule.name() + ".paths",
              pattern,
              "the rules for one request make %d charges on %s"
                  .formatted(charges, rule.placement().name()),
              "at most %d, where a rule with block-for makes two"
                  .formatted(GuardedStore.MAX_CHARGES));
        }
      }
    }
  }

  private static int chargesOf(Rule rule) {
    return rule.blockFor() == null ? 1 : 2;
  }
}
