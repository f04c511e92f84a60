package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.engine.Claim;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Limiter;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.LiveRules;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;

/** Charges an annotated call before it runs. */
public final class RateLimitedInterceptor implements MethodInterceptor {

  private final AnnotatedMethods methods;
  private final LiveRules rules;
  private final Limiter limiter;
  private final InboundRequest.Finder visits;

  public RateLimitedInterceptor(
      AnnotatedMethods methods, LiveRules rules, Limiter limiter, InboundRequest.Finder visits) {
    this.methods = methods;
    this.rules = rules;
    this.limiter = limiter;
    this.visits = visits;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    InboundRequest visit = visits.current();
    if (visit != null && visit.isExempt()) {
      return call.proceed();
    }
    // The controller method shares the request's ledger, which the filter settles.
    boolean isHandler = visit != null && visit.entersHandler(call.getMethod());
    CallReservation ledger = visit != null && isHandler ? visit.ledger() : limiter.newLedger(visit != null);
    Refusal refusal = ledger.charge(claimsOf(call, visit));
    if (refusal != null) {
      throw refusal.decision().storeFailed()
          ? new RateLimiterUnavailableException(refusal)
          : new RateLimitExceededException(refusal);
    }
    ledger.handlerStarted();
    if (visit != null) {
      visit.show(ledger.standings());
    }
    return isHandler || !ledger.awaitsOutcome() ? call.proceed() : proceedAndSettle(call, ledger);
  }

  private List<Claim> claimsOf(MethodInvocation call, @Nullable InboundRequest visit) {

    RuleSet known = (visit != null ? visit.rules() : rules.current()).rules();
    List<Use> uses = methods.usesOf(call.getMethod(), classOf(call));
    List<Claim> claims = new ArrayList<>(uses.size());
    for (Use use : uses) {
      Claim claim = use.claim(known, visit, call.getArguments());
      if (claim != null) {
        claims.add(claim);
      }
    }
    return claims;
  }

  private static Class<?> classOf(MethodInvocation call) {
    Object target = call.getThis();
    return target != null ? target.getClass() : call.getMethod().getDeclaringClass();
  }

  /** A result whose outcome cannot be watched from here, such as a Mono, keeps its charge. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private static @Nullable Object proceedAndSettle(MethodInvocation call, CallReservation ledger)
      throws Throwable {
    Object result;
    try {
      result = call.proceed();
    } catch (Throwable e) {
      ledger.settle(true);
      throw e;
    }
    if (result instanceof CompletionStage<?> stage) {
      stage.whenComplete((value, failure) -> ledger.settle(failure != null));
    } else if (result == null ? isAsync(call) : isDeferred(result)) {
      ledger.keep();
    } else {
      ledger.settle(false);
    }
    return result;
  }

  private static boolean isAsync(MethodInvocation call) {
    Class<?> type = Annotations.ownerOf(call.getMethod(), classOf(call));
    return AnnotatedElementUtils.hasAnnotation(type, Async.class)
        || AnnotatedElementUtils.hasAnnotation(
            Annotations.methodOf(type, call.getMethod()), Async.class);
  }

  private static boolean isDeferred(Object result) {
    return result instanceof Future
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.getClass()) != null;
  }
}
