package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.RateLimitStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The claims of a round that one store decides in one atomic step. */
final class Group {

  /** Those first that can refuse without a round trip, or without holding everyone's permits. */
  static final Comparator<Group> ORDER =
      Comparator.comparingInt(
          group -> {
            Rule rule = group.claims.get(0).rule;
            return (rule.isShadow() ? 4 : 0)
                + (rule.placement().local() ? 0 : 2)
                + (rule.key().globalKey() != null ? 1 : 0);
          });

  final RateLimitStore store;
  final Object partition;
  final List<Claim> claims = new ArrayList<>(4);

  /** Null as long as, or if, the group was not asked. */
  private @Nullable CompletableFuture<List<Decision>> reply;

  Group(RateLimitStore store, Object partition) {
    this.store = store;
    this.partition = partition;
  }

  CompletableFuture<?> ask() {
    List<Charge> charges = new ArrayList<>(claims.size() + 1);
    for (Claim claim : claims) {
      claim.ask(store, charges);
    }
    reply = StoreCalls.acquire(store, charges);
    return reply;
  }

  /** Whether the store has already answered, and with a refusal that binds. */
  boolean hasRefused() {
    return reply != null
        && reply.isDone()
        && !reply.isCompletedExceptionally()
        && !claims.get(0).rule.isShadow()
        && !allAllowed(reply.join());
  }

  /** Hands the claims their answers. Returns the store's failure, if it failed. */
  @Nullable Throwable read() {
    if (reply == null) {
      return null;
    }
    if (reply.isCompletedExceptionally()) {
      return StoreCalls.unwrapped(reply.handle((decisions, failure) -> failure).join());
    }
    List<Decision> decisions = reply.join();
    boolean taken = allAllowed(decisions);
    Iterator<Decision> answers = decisions.iterator();
    for (Claim claim : claims) {
      claim.read(answers, taken);
    }
    return null;
  }

  private static boolean allAllowed(List<Decision> decisions) {
    for (Decision decision : decisions) {
      if (!decision.allowed()) {
        return false;
      }
    }
    return true;
  }
}
