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
final class StoreGroup {

  /**
   * The order of asking. Shadow rules go last. Of the rest memory goes first, as its refusal spares
   * a round trip. A global key follows a client's own, so that a refused client takes none of the
   * permits that all share.
   */
  static final Comparator<StoreGroup> ORDER =
      Comparator.comparingInt(
          group -> {
            Rule rule = group.answers.get(0).rule;
            return (rule.isShadow() ? 4 : 0)
                + (rule.placement().local() ? 0 : 2)
                + (rule.key().isGlobal() ? 1 : 0);
          });

  final RateLimitStore store;
  final Object partition;
  final List<Answer> answers = new ArrayList<>(4);

  /** Null until the group is asked, which it never is if an earlier one has refused. */
  private @Nullable CompletableFuture<List<Decision>> reply;

  private final boolean takes;

  StoreGroup(RateLimitStore store, Object partition, boolean takes) {
    this.takes = takes;
    this.store = store;
    this.partition = partition;
  }

  CompletableFuture<?> ask() {
    List<Charge> charges = new ArrayList<>(answers.size() + 1);
    for (Answer answer : answers) {
      answer.ask(store, charges);
    }
    if (!takes) {
      charges.replaceAll(Charge::asCheck);
    }
    reply = StoreCalls.acquire(store, charges);
    return reply;
  }

  /** Whether the store has already answered, and with a refusal that binds. */
  boolean hasRefused() {
    return reply != null
        && reply.isDone()
        && !reply.isCompletedExceptionally()
        && !answers.get(0).rule.isShadow()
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
    boolean taken = takes && allAllowed(decisions);
    Iterator<Decision> unread = decisions.iterator();
    for (Answer answer : answers) {
      answer.read(unread, taken);
    }
    return null;
  }

  static boolean allAllowed(List<Decision> decisions) {
    for (Decision decision : decisions) {
      if (!decision.allowed()) {
        return false;
      }
    }
    return true;
  }
}
