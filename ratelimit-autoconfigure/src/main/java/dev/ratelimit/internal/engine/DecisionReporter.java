package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitClock;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.internal.Daemons;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Key;
import dev.ratelimit.internal.rule.Outcome;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Keyspace;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Counts decisions and publishes events. Events go out on a thread of their own, so that no
 * listener holds up a request, and are themselves rate limited: one per key and window, and about
 * twenty refusals and twenty blocks a second in all.
 */
public final class DecisionReporter implements AutoCloseable {

  private static final int REMEMBERED_KEYS = 10_000;
  private static final int MAX_QUEUED = 1000;
  private static final Charge REFUSALS = budget("#refusals");

  /** Blocks have a budget of their own, so that a flood of refusals hides none of their events. */
  private static final Charge BLOCKS = budget("#blocks");

  final MostRefused mostRefused;

  private final ThrottledLog log = new ThrottledLog(DecisionReporter.class);
  private final Consumer<RateLimitEvent> listeners;
  private final MemoryStore announced;
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.MINUTES,
          new ArrayBlockingQueue<>(MAX_QUEUED),
          Daemons.named("events"),
          new ThreadPoolExecutor.DiscardOldestPolicy());

  public DecisionReporter(Consumer<RateLimitEvent> listeners, RateLimitClock clock) {
    this.listeners = listeners;
    mostRefused = new MostRefused(clock);
    announced = MemoryStore.quiet(clock, REMEMBERED_KEYS);
  }

  private static Charge budget(String id) {
    var keyspace = new Keyspace(id, BuiltInAlgorithm.TOKEN_BUCKET);
    return new Charge(keyspace, "", new Quota(20, 1000, 100, 0), 1, true);
  }

  public void publish(RateLimitEvent event) {
    thread.execute(
        () -> {
          try {
            listeners.accept(event);
          } catch (RuntimeException e) {
            log.warn("A listener of rate limit events threw " + e.getClass());
          }
        });
  }

  void decided(Claim claim, Decision decision) {
    Rule rule = claim.rule();
    if (decision.status() == Decision.Status.ALLOWED) {
      rule.outcomes().count(Outcome.ALLOWED);
    } else {
      notPlainlyAllowed(rule, claim.key(), decision);
      if (!decision.allowed() && !decision.storeFailed()) {
        mostRefused.count(claim);
      }
    }
  }

  private void notPlainlyAllowed(Rule rule, Key key, Decision decision) {
    Outcome outcome =
        switch (decision.status()) {
          case ALLOWED, UNLIMITED -> Outcome.ALLOWED;
          case FAILED_OPEN -> Outcome.FAILED_OPEN;
          case FAILED_CLOSED -> Outcome.FAILED_CLOSED;
          case REFUSED, NEVER_FITS, BLOCKED ->
              rule.isShadow() ? Outcome.SHADOW_DENIED : Outcome.DENIED;
        };
    rule.outcomes().count(outcome);
    if (!decision.allowed()
        && !decision.storeFailed()
        && fits(oncePerWindow(rule, key))
        && fits(REFUSALS)) {
      publish(
          new RateLimitEvent.KeyRefused(
              rule.name(), key.written(), decision.retryAfter(), rule.isShadow()));
    }
  }

  void blocked(Claim claim, long millis) {
    Rule rule = claim.rule();
    if (fits(BLOCKS)) {
      publish(
          new RateLimitEvent.KeyBlocked(
              rule.name(), claim.key().written(), Duration.ofMillis(millis), rule.isShadow()));
    }
  }

  private static Charge oncePerWindow(Rule rule, Key key) {
    var keyspace = new Keyspace(rule.keyspace().id(), BuiltInAlgorithm.SLIDING_WINDOW_LOG);
    return new Charge(
        keyspace, key.stored(), Quota.of(1, Math.max(1000, rule.windowMillis())), 1, true);
  }

  private boolean fits(Charge charge) {
    return announced.acquireAtOnce(charge).allowed();
  }

  /** Lets the key's next refusal publish an event again. */
  @SuppressWarnings("FutureReturnValueIgnored") // memory answers at once
  void forget(Rule rule, Key key) {
    announced.reset(oncePerWindow(rule, key));
  }

  void clear() {
    announced.clear();
    mostRefused.clear();
  }

  @Override
  public void close() {
    thread.shutdownNow();
    announced.close();
  }
}
