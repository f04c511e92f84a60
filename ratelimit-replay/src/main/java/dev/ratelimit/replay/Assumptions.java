package dev.ratelimit.replay;

import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Rule;
import java.util.ArrayList;
import java.util.List;

/** What the log could not tell, and what the replay took in its place. */
final class Assumptions {

  private Assumptions() {}

  static List<String> of(Replay replay, List<LogFile> files) {
    List<String> all = new ArrayList<>();
    if (replay.csv) {
      all.add(
          "The log has no paths: every rule was applied to every request."
              + " If it has them, add --field path=NAME.");
    }
    for (LogFile file : files) {
      file.parser().assumptions().forEach(each -> all.add(file.path() + ": " + each));
    }
    if (replay.options > 0) {
      all.add(
          replay.options
              + " OPTIONS request(s) were limited like any other. The filter lets CORS preflights pass.");
    }
    for (RuleTrial trial : replay.trials.values()) {
      of(trial, replay.csv).forEach(each -> all.add(trial.rule.name() + ": " + each));
    }
    all.add("Refused clients did not retry or slow down. No LimitResolver bean was asked.");
    return all;
  }

  private static List<String> of(RuleTrial trial, boolean csv) {
    Rule rule = trial.rule;
    if (!csv && rule.scope().paths().isEmpty()) {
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
    if (rule.count() != Count.ALL) {
      all.add(
          csv
              ? "the log has no statuses, so every request counted."
              : "a status of 400 or more was a failure. A failed login that redirects was not.");
    }
    if (trial.delayed > 0) {
      all.add("ratelimit.max-waiting refused none of the requests that were held.");
    }
    return all;
  }
}
