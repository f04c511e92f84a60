package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleSet;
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
  private final Engine engine;
  private final Claims factory;
  private final InboundRequest.Finder visits;

  public RateLimitedInterceptor(
      AnnotatedMethods methods,
      LiveRules rules,
      Engine engine,
      Claims factory,
      InboundRequest.Finder visits) {
    this.methods = methods;
    this.rules = rules;
    this.engine = engine;
    this.factory = factory;
    this.visits = visits;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    InboundRequest visit = visits.current();
    if (visit != null && visit.isExempt()) {
      return call.proceed();
    }
    // The controller method shares the request's reservation, which the filter settles.
    boolean isHandler = visit != null && visit.entersHandler(call.getMethod());
    CallReservation reservation =
        visit != null && isHandler ? visit.reservation() : engine.open(visit != null);
    Verdict verdict = reservation.charge(claimsOf(call, visit)).join();
    Refusal refusal = verdict.refusal();
    if (refusal != null) {
      throw refusal.decision().storeFailed()
          ? new RateLimiterUnavailableException(refusal)
          : new RateLimitExceededException(refusal);
    }
    reservation.workStarted();
    if (visit != null) {
      visit.show(verdict.standings());
    }
    return isHandler || !reservation.awaitsEnd()
        ? call.proceed()
        : proceedAndSettle(call, reservation);
  }

  private List<Claim> claimsOf(MethodInvocation call, @Nullable InboundRequest visit) {

    RuleSet known = (visit != null ? visit.rules() : rules.current()).rules();
    List<Use> uses = methods.usesOf(call.getMethod(), classOf(call));
    List<Claim> claims = new ArrayList<>(uses.size());
    for (Use use : uses) {
      Claim claim = use.claim(factory, known, visit, call.getArguments());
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
  private static @Nullable Object proceedAndSettle(
      MethodInvocation call, CallReservation reservation) throws Throwable {
    Object result;
    try {
      result = call.proceed();
    } catch (Throwable e) {
      reservation.end(Ending.FAILED, null);
      throw e;
    }
    if (result instanceof CompletionStage<?> stage) {
      stage.whenComplete(
          (value, failure) ->
              reservation.end(failure != null ? Ending.FAILED : Ending.SUCCEEDED, null));
    } else if (result == null ? isAsync(call) : isDeferred(result)) {
      reservation.close();
    } else {
      reservation.end(Ending.SUCCEEDED, null);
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
