package dev.ratelimit.internal.aop;

import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.RefusalExceptions;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Rule;
import java.lang.reflect.Method;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Charges an annotated call before it runs, in the way that suits its caller and its result. */
public final class RateLimitedInterceptor implements MethodInterceptor {

  private final AnnotatedMethods methods;
  private final CallLimiter limiter;
  private final ListenerWaits listeners;

  public RateLimitedInterceptor(
      AnnotatedMethods methods, CallLimiter limiter, ListenerWaits listeners) {
    this.methods = methods;
    this.limiter = limiter;
    this.listeners = listeners;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation intercepted) throws Throwable {
    var invocation = (ProxyMethodInvocation) intercepted;
    Object target = invocation.getThis();
    Method invoked = invocation.getMethod();
    LimitedMethod method =
        methods.find(invoked, target != null ? target.getClass() : invoked.getDeclaringClass());
    InboundRequest request = limiter.currentRequest();
    AppliedRule sole = request == null ? method.soleRule() : null;
    if (sole != null) {
      return invokeAlone(invocation, method, sole);
    }
    LimitedCall admitted = request != null ? HandlerStandIn.takeAdmitted() : null;
    if (admitted != null) {
      return Invocations.run(invocation, admitted);
    }
    // A servlet's handler waits on its thread whatever it returns, as the filter before it does.
    boolean isHandler = request != null && limiter.hasServlets() && request.entersHandler(invoked);
    ReturnType.Style style =
        isHandler || method.role().isListener() ? ReturnType.Style.VALUE : method.returns().style();
    if (style == ReturnType.Style.REACTIVE) {
      return Publishers.limit(invocation, method, request, limiter);
    }
    var call = new LimitedCall(limiter, method, invocation.getArguments(), request, isHandler);
    if (style == ReturnType.Style.FUTURE) {
      return Futures.limit(invocation, call);
    }
    if (method.role().isListener() && request == null) {
      listeners.admit(call);
    } else {
      call.admit();
    }
    return Invocations.run(invocation, call);
  }

  /** The common call needs no reservation if its store answers at once and nothing follows. */
  private @Nullable Object invokeAlone(
      ProxyMethodInvocation invocation, LimitedMethod method, AppliedRule applied)
      throws Throwable {
    Rule rule = applied.ruleIn(limiter.rules().current().rules());
    Claim claim = applied.claim(limiter.claims(), rule, null, invocation.getArguments());
    boolean isSimple = claim.maxWaitMillis() == 0 && rule.onlyCounts();
    Decision decision = isSimple ? limiter.engine().decideAtOnce(claim) : null;
    if (decision == null) {
      var call = new LimitedCall(limiter, method, invocation.getArguments(), null, false);
      call.owing(List.of(new LimitedCall.Due(applied, claim, false, 0))).admit();
      return Invocations.run(invocation, call);
    }
    if (decision.allowed()) {
      return invocation.proceed();
    }
    var refusal =
        new Refusal(List.of(new RuleDecision(rule.name(), rule.windowMillis(), decision)));
    return Invocations.refuse(invocation, method, RefusalExceptions.of(refusal, false));
  }
}
