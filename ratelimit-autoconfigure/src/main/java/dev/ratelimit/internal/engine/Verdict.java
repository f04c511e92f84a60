package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What became of a call's claims. */
public final class Verdict {

  static final Verdict NOTHING_DUE = new Verdict(List.of());

  final List<Answer> answers;
  private final @Nullable Refusal refusal;

  Verdict(List<Answer> answers) {
    this.answers = answers;
    refusal = refusalIn(answers);
  }

  /** If a rule with failure-policy closed has lost its store, only such rules are named: a 503. */
  private static @Nullable Refusal refusalIn(List<Answer> answers) {
    List<RuleDecision> refusing = null;
    boolean unavailable = false;
    for (Answer answer : answers) {
      if (answer.refuses()) {
        refusing = refusing != null ? refusing : new ArrayList<>(2);
        refusing.add(answer.named());
        unavailable |= answer.decided().storeFailed();
      }
    }
    if (refusing != null && unavailable) {
      refusing.removeIf(each -> !each.decision().storeFailed());
    }
    return refusing == null ? null : new Refusal(refusing);
  }

  /** Null if the caller may go ahead. */
  public @Nullable Refusal refusal() {
    return refusal;
  }

  /** The answer of each rule that was asked, a shadow rule's as it would have been. */
  public List<RuleDecision> decisions() {
    return answers.stream().filter(Answer::isDecided).map(Answer::named).toList();
  }

  /** The admissions whose figures a client may see. */
  public List<RuleDecision> standings() {
    List<RuleDecision> standings = new ArrayList<>(answers.size());
    for (Answer answer : answers) {
      // A rule that counts failures would tell a guesser how many tries are left.
      if (answer.is(Decision.Status.ALLOWED)
          && !answer.rule.isShadow()
          && !answer.rule.count().expectsRefunds()) {
        standings.add(answer.named());
      }
    }
    return standings;
  }

  /** The refusal with the longest wait, or else the admission with least left. */
  Decision decision() {
    if (refusal != null) {
      return refusal.decision();
    }
    Decision least = Decision.UNLIMITED;
    for (Answer answer : answers) {
      Decision each = answer.forCaller();
      least = each.remaining() < least.remaining() ? each : least;
    }
    return least;
  }
}
