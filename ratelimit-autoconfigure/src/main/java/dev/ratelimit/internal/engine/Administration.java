package dev.ratelimit.internal.engine;

import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.rule.Key;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An operator's changes, for the API and the actuator. Each blocks until the rule's store has made
 * it, and throws {@link RateLimiterUnavailableException} if that store fails.
 */
public final class Administration {

  private final Engine engine;

  public Administration(Engine engine) {
    this.engine = engine;
  }

  /**
   * Forgets what a key has used and lifts its block, in its store and in the memory that stands in
   * for that store.
   */
  public void reset(Rule rule, Key key) {
    Quota quota = rule.quotas().base();
    List<Charge> charges = new ArrayList<>();
    Stream.of(rule.keyspace(), rule.finalCharges())
        .filter(Objects::nonNull)
        .forEach(keyspace -> charges.add(new Charge(keyspace, key.stored(), quota, 0, true)));
    if (rule.blockFor() != null) {
      charges.add(rule.blockFor().start(key.stored()));
    }
    engine.reporter.forget(rule, key);
    engine.spares.giveBackAll();
    await(
        rule,
        CompletableFuture.allOf(
            Stream.of(engine.fallback, rule.store())
                .flatMap(store -> charges.stream().map(each -> StoreCalls.reset(store, each)))
                .toArray(CompletableFuture<?>[]::new)));
  }

  public void override(Rule rule, String id, long limit, @Nullable Duration duration) {
    await(rule, engine.overrides().set(rule, id, limit, duration));
  }

  public void removeOverride(Rule rule, String id) {
    await(rule, engine.overrides().remove(rule, id));
  }

  public void pause(Rule rule, Duration duration) {
    await(rule, engine.overrides().pause(rule, duration));
  }

  private static void await(Rule rule, CompletableFuture<?> change) {
    try {
      change.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IllegalArgumentException refused) {
        throw refused;
      }
      var unavailable =
          new RuleDecision(rule.name(), rule.windowMillis(), FailurePolicies.unavailable(rule));
      throw new RateLimiterUnavailableException(new Refusal(List.of(unavailable)));
    }
  }
}
