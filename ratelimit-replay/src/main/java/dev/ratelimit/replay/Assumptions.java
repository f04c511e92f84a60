package dev.ratelimit.replay;

import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.replay.log.FileSummary;
import java.util.ArrayList;
import java.util.List;

/** What the log could not tell, and what the replay took in its place. */
final class Assumptions {

  private Assumptions() {}

  static List<String> of(Replay replay, List<FileSummary> files) {
    List<String> all = new ArrayList<>();
    if (replay.withoutPaths) {
      all.add(
          "The log has no paths: every rule was applied to every request."
              + " If it has them, add --field path=NAME.");
    }
    for (FileSummary file : files) {
      file.assumptions().forEach(each -> all.add(file.file() + ": " + each));
    }
    if (replay.options > 0) {
      all.add(
          replay.options
              + " OPTIONS request(s) were limited like any other. The filter lets CORS preflights pass.");
    }
    for (RuleTrial trial : replay.trials.values()) {
      of(trial, replay.withoutPaths).forEach(each -> all.add(trial.rule.name() + ": " + each));
    }
    all.add("Refused clients did not retry or slow down. No LimitResolver bean was asked.");
    return all;
  }

  private static List<String> of(RuleTrial trial, boolean withoutPaths) {
    Rule rule = trial.rule;
    if (trial.obstacle != null) {
      return List.of("not replayed. " + trial.obstacle);
    }
    if (!withoutPaths && rule.scope().paths().isEmpty()) {
      return List.of(
          "not replayed. It has no paths, and a log does not show annotations or API calls."
              + " To try it, add --set 'ratelimit.rules.%s.paths=/**'".formatted(rule.name()));
    }
    List<String> all = new ArrayList<>();
    if (!trial.unknownForKey.isEmpty()) {
      all.add(
          "where a line has no %s, the client's address stood in as the key."
              .formatted(String.join(" or ", trial.unknownForKey)));
    }
    if (!trial.unknownForTier.isEmpty()) {
      all.add(
          "where a line has no %s, the rule's own limit applied and no tier's."
              .formatted(String.join(" or ", trial.unknownForTier)));
    }
    if (rule.scope().when() != null) {
      all.add("the 'when' expression was not evaluated, and taken as true.");
    }
    if (rule.cost().formula() != null) {
      all.add("the 'cost' expression was not evaluated, and taken as " + rule.cost().fixed() + ".");
    }
    if (rule.algorithm() instanceof CalendarWindow) {
      all.add("nothing of the first period's quota was used before the log starts.");
    }
    if (rule.actualCost() != null) {
      all.add("a log has no 'actual-cost', so the estimate of " + rule.cost().fixed() + " stood.");
    }
    if (rule.count() == Count.FAILED_LOGINS) {
      all.add(
          "only a line with a user and a status below 400 was a successful login. A login form's"
              + " line has no user, so the rule refuses less in production.");
    } else if (rule.count() != Count.ALL) {
      all.add("a status of 400 or more was a failure. A failed login that redirects was not.");
    }
    if (rule.count() != Count.ALL && trial.withoutStatus > 0) {
      all.add(trial.withoutStatus + " request(s) have no status, and all of them counted.");
    }
    if (rule.maxWaitMillis() > 0 && !rule.algorithm().paces()) {
      all.add(
          "no request waited for permits. With 'max-wait', the rule refuses less in production.");
    }
    if (trial.delayed > 0) {
      all.add("ratelimit.max-waiting refused none of the requests that were held.");
    }
    return all;
  }
}
