package dev.ratelimit.internal.engine;

import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.rule.Caller;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A request on its way through the application, as the aspect sees it. */
public interface InboundRequest extends Caller {

  /** Finds the request that this thread is serving. */
  @FunctionalInterface
  interface Finder {
    @Nullable InboundRequest current();
  }

  /** The rules as they were when the request arrived. */
  LiveRules.Snapshot rules();

  boolean isExempt();

  /** The reservation that the filter and the controller method share. */
  CallReservation reservation();

  /**
   * Fetches what the rule or the annotation's key source will read, where that comes
   * asynchronously: on WebFlux the user, the form and the values of resolver beans. Never fails.
   */
  default CompletableFuture<Void> prepare(Rule rule, @Nullable KeySource borrowed) {
    return CompletableFuture.completedFuture(null);
  }

  /** The same for what an annotation's expression reads. */
  default CompletableFuture<Void> prepare(Formula expression) {
    return CompletableFuture.completedFuture(null);
  }

  /** Where the request goes on after a verdict that had to be awaited: its event loop, if any. */
  default Executor executor() {
    return Runnable::run;
  }

  /** Whether this call is the one that the request was dispatched to. True once per dispatch. */
  boolean entersHandler(Method method);

  /** The handler's annotation has been charged under a {@code failed-logins} rule. */
  void handlerTakesLogin();

  /**
   * Works out a rule's claim. Throws if what that reads is not what the application may go on to
   * read, which only WebFlux's parameters allow.
   */
  default Claim claim(Rule rule, Supplier<Claim> reading) {
    return reading.get();
  }

  /** Lets these decisions into the response's quota headers. */
  void show(List<RuleDecision> standings);

  /** Keeps a rule's figures out of the headers, should its refusal end the request. */
  default void conceal(String rule) {}
}
