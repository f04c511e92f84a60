package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.RefusalExceptions;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call of an annotated method, or one subscription to its result: charged, run and ended. */
final class LimitedCall {

  static final String RESULT = "result";
  static final String EMITTED = "emitted";

  /**
   * What the call owes one rule.
   *
   * @param isCallers whether this is the quota of the request's client, who may then see it
   * @param prepaid permits that were taken ahead of the claim
   */
  record Due(AppliedRule applied, Claim claim, boolean isCallers, long prepaid) {

    Due afterPaying(long permits) {
      return new Due(applied, claim.withCost(claim.cost() - permits), isCallers, prepaid + permits);
    }

    Due lessWhatWasPaidIn(List<Due> earlier) {
      long paid =
          earlier.stream()
              .filter(due -> due.applied.equals(applied) && due.claim.sharesKeyWith(claim))
              .mapToLong(Due::prepaid)
              .sum();
      return afterPaying(Math.min(paid, claim.cost()));
    }
  }

  private static final ThrottledLog log = new ThrottledLog(RateLimited.class);

  final LimitedMethod method;
  final @Nullable InboundRequest request;

  /** The request's own handler shares its reservation, which the filter ends. */
  private final boolean isHandler;

  private final CallLimiter limiter;
  private final @Nullable Object[] arguments;
  private final CallReservation reservation;
  private final AtomicBoolean startedOrCancelled = new AtomicBoolean();
  private final AtomicBoolean ended = new AtomicBoolean();
  private @Nullable List<Due> dues;
  private @Nullable RateLimitException refusal;

  LimitedCall(
      CallLimiter limiter,
      LimitedMethod method,
      @Nullable Object[] arguments,
      @Nullable InboundRequest request,
      boolean isHandler) {
    this.limiter = limiter;
    this.method = method;
    this.arguments = arguments;
    this.request = request;
    this.isHandler = isHandler && !mayKeepAPermitPastItsRequest();
    reservation =
        request != null && this.isHandler
            ? request.reservation()
            : limiter.engine().open(request != null);
  }

  private boolean mayKeepAPermitPastItsRequest() {
    return method.isAsync()
        && method.rules().stream()
            .anyMatch(each -> each.ruleIn(rules()).algorithm().holdsInFlight());
  }

  /** The request, if any thread may use it. */
  @Nullable InboundRequest carriedRequest() {
    return limiter.hasServlets() ? CarriedRequest.get() : request;
  }

  /** Worked out on first use. */
  List<Due> dues() {
    if (dues == null) {
      dues = workOutDues();
    }
    return dues;
  }

  /** Gives the call its charges. With null, it works them out from its rules when it is charged. */
  LimitedCall owing(@Nullable List<Due> known) {
    dues = known;
    return this;
  }

  /** Takes up any change to the rules, and keeps what has been paid ahead. */
  void workOutDuesAgain() {
    List<Due> before = dues();
    dues = workOutDues().stream().map(due -> due.lessWhatWasPaidIn(before)).toList();
  }

  private List<Due> workOutDues() {
    RuleSet rules = rules();
    List<Due> all = new ArrayList<>(method.rules().size());
    for (AppliedRule applied : method.rules()) {
      Rule rule = applied.ruleIn(rules);
      boolean isCallers =
          isHandler || method.role().answersClients() || !applied.ignoresWhoCalls(rule);
      if (request == null
          || (!(isCallers && request.isExempt()) && rule.scope().holdsFor(request))) {
        Supplier<Claim> reading = () -> applied.claim(limiter.claims(), rule, request, arguments);
        Claim claim = request == null ? reading.get() : request.claim(rule, reading);
        all.add(new Due(applied, claim, isCallers, 0));
      }
    }
    return all;
  }

  private RuleSet rules() {
    return (request != null ? request.rules() : limiter.rules().current()).rules();
  }

  /** Completes when the request holds all that the rules read, such as its user. */
  private CompletableFuture<?> prepareRequest() {
    CompletableFuture<?> all = CompletableFuture.completedFuture(null);
    if (request != null && !limiter.hasServlets()) {
      InboundRequest reactive = request;
      for (AppliedRule applied : method.rules()) {
        Rule rule = applied.ruleIn(rules());
        all = all.thenCompose(done -> reactive.prepare(rule, applied.terms().keySource()));
        for (Formula expression : applied.expressions()) {
          all = all.thenCompose(done -> reactive.prepare(expression));
        }
      }
    }
    return all;
  }

  Admission charge() {
    List<Claim> claims = new ArrayList<>(dues().size());
    for (Due due : dues()) {
      claims.add(due.claim());
    }
    return reservation.charge(claims);
  }

  /** Holds the thread until the call is admitted or refused. */
  void admit() {
    CompletableFuture<?> prepared = prepareRequest();
    if (CallerThreads.isEventLoop()) {
      spareTheEventLoop(prepared.isDone());
    } else {
      prepared.join();
    }
    decided(charge().join());
  }

  /** A wait for permits would stall every connection of the loop, so the call is refused. */
  private void spareTheEventLoop(boolean prepared) {
    boolean harmless = prepared;
    List<Due> impatient = new ArrayList<>();
    for (Due due : dues()) {
      Rule rule = due.claim().rule();
      harmless &=
          rule.placement().local() && !rule.algorithm().paces() && due.claim().maxWaitMillis() == 0;
      impatient.add(new Due(due.applied(), due.claim().waitingUpTo(0), due.isCallers(), 0));
    }
    dues = impatient;
    if (!harmless) {
      log.warn(
          "@RateLimited "
              + method.label()
              + " returns a plain value and was called on an event loop. There it is refused in"
              + " place of waiting, blocks the loop while a shared store answers, and knows only a"
              + " user that is already loaded. Let it return a Mono, or call it on another thread");
    }
  }

  /**
   * Completes once the call is admitted or refused: at once if it can, and otherwise on a thread
   * that may run the method.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  CompletableFuture<Void> admitLater() {
    CompletableFuture<?> prepared = prepareRequest();
    CompletableFuture<Verdict> verdict =
        prepared.isDone() && !prepared.isCompletedExceptionally()
            ? verdictOf(charge())
            : prepared.thenCompose(done -> charge().future());
    if (verdict.isDone()) {
      return verdict.thenAccept(this::decided);
    }
    var resumed = new CompletableFuture<Verdict>();
    Runnable resume = () -> Futures.copy(verdict, resumed);
    boolean backToLoop = request != null && !limiter.hasServlets() && CallerThreads.isEventLoop();
    Runnable task = backToLoop ? resume : limiter.threads().withThreadState(resume);
    verdict.whenCompleteAsync(
        (value, failure) -> task.run(),
        request != null && backToLoop ? request.executor() : limiter.engine().callbacks());
    return resumed.thenAccept(this::decided);
  }

  /** A transaction and a servlet request's scope cannot follow the method to another thread. */
  private CompletableFuture<Verdict> verdictOf(Admission admission) {
    if (CallerThreads.isInTransaction()) {
      return CompletableFuture.completedFuture(admission.join());
    }
    return isOnServletThread() ? admission.futureOnceStoresAnswer() : admission.future();
  }

  private boolean isOnServletThread() {
    return request != null && request == limiter.servletRequests().current();
  }

  void decided(Verdict verdict) {
    Refusal refused = verdict.refusal();
    refusal = refused == null ? null : RefusalExceptions.of(refused, false);
    if (request == null) {
      return;
    }
    if (refused == null && isHandler && takesLogin()) {
      request.handlerTakesLogin();
    }
    List<RuleDecision> standings = refused == null ? verdict.standings() : List.of();
    for (Due due : dues()) {
      if (!due.isCallers()) {
        String name = due.claim().rule().name();
        standings = standings.stream().filter(each -> !each.rule().equals(name)).toList();
        if (refused != null) {
          request.conceal(name);
        }
      }
    }
    // No other thread may touch a servlet's response, which may be another client's by now.
    if (!standings.isEmpty() && (!limiter.hasServlets() || isOnServletThread())) {
      request.show(standings);
    }
  }

  private boolean takesLogin() {
    for (Due due : dues()) {
      if (due.claim().rule().count() == Count.FAILED_LOGINS) {
        return true;
      }
    }
    return false;
  }

  /** Null if the call was admitted. */
  @Nullable RateLimitException refusal() {
    return refusal;
  }

  /** False if the caller has gone, and the method must not run. */
  boolean start() {
    boolean first = startedOrCancelled.compareAndSet(false, true);
    if (first) {
      reservation.workStarted();
    }
    return first;
  }

  /** For a caller that leaves: gives all back and returns true, unless the method has started. */
  boolean cancel() {
    boolean first = startedOrCancelled.compareAndSet(false, true);
    if (first && !isHandler) {
      reservation.cancel();
    }
    return first;
  }

  /** Whether anything depends on {@link #end}. */
  boolean awaitsEnd() {
    for (Due due : dues()) {
      if (due.applied().actualCost() != null) {
        return true;
      }
    }
    return !isHandler && reservation.awaitsEnd();
  }

  /** Ends a call that has given nothing. */
  void end(Ending ending) {
    end(ending, null, 0);
  }

  /**
   * Ends the call, once.
   *
   * @param result the value, or a stream's last element
   * @param emitted how many values there were
   */
  void end(Ending ending, @Nullable Object result, long emitted) {
    if (!ended.compareAndSet(false, true)) {
      return;
    }
    // First, so that a call which does not count is given back whole and has nothing to settle.
    if (!isHandler) {
      reservation.end(ending, null);
    }
    if (ending == Ending.SUCCEEDED || emitted > 0) {
      for (Due due : dues()) {
        settle(due, ending, result, emitted);
      }
    }
  }

  private void settle(Due due, Ending ending, @Nullable Object result, long emitted) {
    Formula actualCost = due.applied().actualCost();
    if (actualCost == null) {
      return;
    }
    long permits =
        actualCost.permits(
            name ->
                switch (name) {
                  case RESULT -> result;
                  case EMITTED -> emitted;
                  default -> due.applied().variable(name, null, arguments);
                });
    long rest = Math.max(0, permits - due.prepaid());
    // A stream that broke off may have cost more than it has told, so hanging up saves nothing.
    if (permits >= 0 && (ending == Ending.SUCCEEDED || rest > due.claim().cost())) {
      reservation.settle(due.claim(), rest);
    }
  }
}
