package dev.ratelimit.internal.rule;

/** One rule's counters. */
@FunctionalInterface
public interface OutcomeCounter {

  OutcomeCounter NONE = outcome -> {};

  void count(Outcome outcome);
}
