package dev.ratelimit.replay;

import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Cost;
import dev.ratelimit.internal.rule.Outcome;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.replay.log.Request;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One rule's part in a replay: its claim on each request, and the figures of what came of them. */
final class RuleTrial {

  /** As it was configured. */
  final Rule rule;

  /** Why no log can show what the rule would do; null if one can. */
  final @Nullable String obstacle;

  final DistinctCount clients = new DistinctCount();
  final DistinctCount refusedClients = new DistinctCount();
  final WorstBurst burst;
  final Set<String> unknownForKey = new LinkedHashSet<>();
  final Set<String> unknownForTier = new LinkedHashSet<>();
  long requests;
  long admitted;
  long refused;
  long withoutStatus;
  long delayed;
  long longestDelayMillis;

  private final Claims claims;
  private final Rule replayed;

  // Of the request in hand.
  private String key = "";
  private String client = "";
  private @Nullable Outcome outcome;

  /** Moves the rule to the replay's store. */
  RuleTrial(Rule rule, Claims claims, ReplayStore store) {
    this.rule = rule;
    this.claims = claims;
    obstacle = obstacleTo(rule);
    burst = WorstBurst.of(rule);
    replayed =
        new Rule(
            rule.text(),
            rule.algorithmName(),
            rule.keyspace(),
            rule.key(),
            rule.quotas(),
            new Cost(rule.cost().fixed(), null),
            null,
            0,
            rule.scope(),
            rule.count(),
            rule.finalCharges(),
            rule.mode(),
            rule.blockFor(),
            rule.failurePolicy(),
            new Rule.Placement(store, "replay", true, rule.placement().overrides()),
            decided -> outcome = decided);
  }

  private static @Nullable String obstacleTo(Rule rule) {
    if (rule.scope().isOutbound()) {
      return "It limits the application's own calls to other hosts, which its log does not show.";
    }
    return rule.algorithm().holdsInFlight()
        ? "It limits requests in flight, and a replay does not know how long each one ran."
        : null;
  }

  /** Takes a request in hand. */
  Claim claim(String address, Request.@Nullable Http http, Map<String, String> pathVariables) {
    Set<String> unknown = new LinkedHashSet<>();
    Claim claim =
        claims.ofRequest(replayed, new LoggedCaller(address, http, pathVariables, unknown));
    // Asked again by itself, the key shows which of the unknown values are its own.
    Set<String> ofKey = new LinkedHashSet<>();
    if (!unknown.isEmpty()) {
      claims.keyOf(rule, new LoggedCaller(address, http, pathVariables, ofKey));
    }
    unknown.forEach(value -> (ofKey.contains(value) ? unknownForKey : unknownForTier).add(value));
    key = claim.key().stored();
    client = rule.key().isGlobal() ? address : key;
    outcome = null;
    return claim;
  }

  /** Counts the request in hand, which {@code wentAhead} if no rule at all refused it. */
  void count(Request request, boolean wentAhead, List<RuleDecision> decisions) {
    long delay =
        decisions.stream()
            .filter(each -> each.rule().equals(rule.name()))
            .mapToLong(each -> each.decision().delay().toMillis())
            .sum();
    requests++;
    withoutStatus += LoggedOutcome.of(request) == LoggedOutcome.UNKNOWN ? 1 : 0;
    clients.add(client);
    if (outcome == Outcome.DENIED || outcome == Outcome.SHADOW_DENIED) {
      refused++;
      refusedClients.add(client);
    } else if (wentAhead) {
      admitted++;
      delayed += Long.signum(delay);
      longestDelayMillis = Math.max(longestDelayMillis, delay);
      if (LoggedOutcome.of(request).countsUnder(rule.count())) {
        burst.add(key, request.millis());
      }
    }
  }
}
