package dev.ratelimit.replay;

import dev.ratelimit.internal.engine.Claim;
import dev.ratelimit.internal.rule.BlockFor;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Outcome;
import dev.ratelimit.internal.rule.Rule;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One rule's part in a replay: its claim on each request, and the figures of what came of them. */
final class RuleTrial {

  /** As it was configured. */
  final Rule rule;

  final DistinctCount clients = new DistinctCount();
  final DistinctCount refusedClients = new DistinctCount();
  final WorstBurst burst;
  final Set<String> unknownForKey = new LinkedHashSet<>();
  final Set<String> unknownForTier = new LinkedHashSet<>();
  long requests;
  long admitted;
  long refused;
  long delayed;
  long longestDelayMillis;

  private final ReplayStore store;
  private final Rule replayed;

  // Of the request in hand.
  private String key = "";
  private String client = "";
  private @Nullable Outcome outcome;

  /** Moves the rule to the replay's store. Without statuses, every request counts. */
  RuleTrial(Rule rule, ReplayStore store, boolean hasStatuses) {
    this.rule = rule;
    this.store = store;
    burst = new WorstBurst(rule.windowMillis());
    BlockFor blocking = rule.blocking();
    replayed =
        new Rule(
            rule.name(),
            rule.algorithmName(),
            rule.keyspace(),
            rule.key(),
            rule.limits(),
            rule.cost(),
            rule.scope(),
            hasStatuses ? rule.count() : Count.ALL,
            rule.mode(),
            hasStatuses || blocking == null
                ? blocking
                : new BlockFor(blocking.blocks(), blocking.quota(), null),
            rule.failurePolicy(),
            new Rule.Placement(store, "replay", true),
            decided -> outcome = decided);
  }

  /** Takes a request in hand. */
  Claim claim(String address, Request.@Nullable Http http, Map<String, String> pathVariables) {
    key = rule.key().keyOf(new LoggedCaller(address, http, pathVariables, unknownForKey));
    client = rule.key().globalKey() == null ? key : address;
    outcome = null;
    var tierCaller = new LoggedCaller(address, http, pathVariables, unknownForTier);
    return new Claim(replayed, key, rule.limits().quotaOf(key, tierCaller), rule.cost().fixed());
  }

  /** Counts the request in hand, which {@code wentAhead} if no rule at all refused it. */
  void count(long millis, boolean wentAhead, boolean failed) {
    long delay = store.takeDelayMillis(rule.keyspace());
    requests++;
    clients.add(client);
    if (outcome == Outcome.DENIED || outcome == Outcome.SHADOW_DENIED) {
      refused++;
      refusedClients.add(client);
    } else if (wentAhead) {
      admitted++;
      delayed += Long.signum(delay);
      longestDelayMillis = Math.max(longestDelayMillis, delay);
      if (replayed.count().keeps(failed)) {
        burst.add(key, millis);
      }
    }
  }
}
