package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleText;
import java.util.List;

/**
 * Notes whether the application's HTTP clients were built with the limiter in them, so that a rule
 * with hosts that would limit nothing is reported.
 */
final class BuiltClients {
  private final boolean hasOutboundRules;
  private volatile boolean anyIsLimited;
  private volatile boolean anyIsLeftOut;

  BuiltClients(List<RuleText> rules) {
    hasOutboundRules = rules.stream().anyMatch(RuleText::isOutbound);
  }

  /**
   * Decides and notes whether a blocking client that is being built gets the interceptor. It does
   * only if some rule has hosts, since an interceptor makes it buffer each request's body.
   */
  boolean blockingClientIsLimited() {
    if (hasOutboundRules) {
      anyIsLimited = true;
    } else {
      anyIsLeftOut = true;
    }
    return hasOutboundRules;
  }

  void noteLimitedClient() {
    anyIsLimited = true;
  }

  boolean anyIsLimited() {
    return anyIsLimited;
  }

  /** Rejects a refresh with rules that some client would not obey. */
  RuleSet check(RuleSet rules) {
    for (Rule rule : rules.all()) {
      if (anyIsLeftOut && rule.scope().isOutbound()) {
        throw new InvalidConfigurationException(
            rule.text().origin() + "hosts",
            rule.scope().hosts(),
            "the application's clients were built before it had any rule with hosts",
            "a first such rule with a restart");
      }
    }
    return rules;
  }
}
