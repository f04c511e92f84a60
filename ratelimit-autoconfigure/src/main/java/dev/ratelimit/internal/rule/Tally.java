package dev.ratelimit.internal.rule;

/** One rule's counters. */
@FunctionalInterface
public interface Tally {

  Tally NONE = outcome -> {};

  void count(Outcome outcome);
}
