package dev.ratelimit.sample;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Takes the place of a language model: it gives one word for each token, at a model's pace. */
final class StandInModel {

  private static final Duration TOKEN_TIME = Duration.ofMillis(5);
  private static final List<String> WORDS =
      List.of("I am no real model, but every word that I say costs you one token.".split(" "));

  private final int length;
  private int tokensUsed;

  StandInModel(int length) {
    this.length = length;
  }

  boolean hasMore() {
    return tokensUsed < length;
  }

  String nextWord() {
    LockSupport.parkNanos(TOKEN_TIME.toNanos());
    return WORDS.get(tokensUsed++ % WORDS.size());
  }

  int tokensUsed() {
    return tokensUsed;
  }
}
