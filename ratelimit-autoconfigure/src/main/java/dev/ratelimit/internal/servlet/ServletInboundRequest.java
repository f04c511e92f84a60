package dev.ratelimit.internal.servlet;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.WebUtils;

/** All that the limiter knows of one request. It exists only once a rule applies. */
final class ServletInboundRequest implements InboundRequest {

  private static final String ATTRIBUTE = ServletInboundRequest.class.getName();

  private final ServletInboundRequests visits;
  private final LiveRules.Snapshot rules;
  private final CallReservation reservation;
  private final List<RuleDecision> shown = new ArrayList<>(4);

  private HttpServletRequest request;
  private @Nullable HttpServletResponse response;
  private @Nullable String peer;
  private @Nullable String address;
  private @Nullable Map<String, String> patternVariables;
  private @Nullable Object enteredHandler;

  /** The rules whose paths match. */
  List<Routes.Match> matches = List.of();

  /** How the request is going, for the rules that count by outcome. */
  final Progress progress = new Progress();

  ServletInboundRequest(
      ServletInboundRequests visits,
      LiveRules.Snapshot rules,
      CallReservation reservation,
      HttpServletRequest request) {
    this.visits = visits;
    this.rules = rules;
    this.reservation = reservation;
    this.request = request;
    request.setAttribute(ATTRIBUTE, this);
  }

  static @Nullable ServletInboundRequest of(ServletRequest request) {
    return (ServletInboundRequest) request.getAttribute(ATTRIBUTE);
  }

  /** Throws IllegalStateException if the request is over. */
  static @Nullable ServletInboundRequest of(RequestAttributes attributes) {
    return (ServletInboundRequest)
        attributes.getAttribute(ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
  }

  /** Takes up the thread's request, which outside Spring MVC dates from before authentication. */
  void resume(HttpServletRequest held, @Nullable HttpServletResponse heldResponse) {
    if (!(request instanceof ServletRequestWrapper later && later.isWrapperFor(held))) {
      continueWith(held, heldResponse);
    }
    if (visits.secured()) {
      request = AuthenticatedRequest.of(request);
    }
  }

  /** Takes up the latest wrappers, which know the user. */
  void continueWith(HttpServletRequest request, @Nullable HttpServletResponse response) {
    this.request = request;
    this.response = response;
  }

  /** Charges the matching rules of one of the filter's two places. */
  @Nullable Refusal chargePathRules(boolean authenticated) {
    List<Claim> claims = new ArrayList<>(matches.size());
    boolean moreFollow = false;
    for (Routes.Match match : matches) {
      Rule rule = match.rule();
      moreFollow |= match.needsUser() && !authenticated;
      if (match.needsUser() == authenticated && rule.scope().holdsFor(this)) {
        patternVariables = match.pathVariables();
        claims.add(visits.claims().ofRequest(rule, this));
      }
    }
    patternVariables = null;
    Verdict verdict =
        (moreFollow ? reservation.chargeEarly(claims) : reservation.charge(claims)).join();
    if (verdict.refusal() == null) {
      show(verdict.standings());
    }
    return verdict.refusal();
  }

  @Override
  public LiveRules.Snapshot rules() {
    return rules;
  }

  @Override
  public CallReservation reservation() {
    return reservation;
  }

  @Override
  public boolean isExempt() {
    return !visits.addresses().exempt().isEmpty() && visits.addresses().isExempt(peer());
  }

  @Override
  public boolean entersHandler(Method method) {
    Object handler = request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE);
    if (handler == null
        || handler == enteredHandler
        || !(handler instanceof HandlerMethod dispatched)
        || !(dispatched.getMethod().equals(method) || isDeclaredAs(dispatched, method))) {
      return false;
    }
    if (request.getDispatcherType() != DispatcherType.REQUEST) {
      // Reached by a forward, so another handler has already run.
      reservation.workStarted();
    }
    enteredHandler = handler;
    return true;
  }

  private static boolean isDeclaredAs(HandlerMethod handler, Method method) {
    Class<?> type = handler.getBeanType();
    return method.getDeclaringClass().isAssignableFrom(type)
        && ClassUtils.getMostSpecificMethod(method, type).equals(handler.getMethod());
  }

  @Override
  public void show(List<RuleDecision> standings) {
    for (RuleDecision standing : standings) {
      QuotaHeaders.keepTighter(shown, standing);
    }
    if (response != null && !standings.isEmpty()) {
      visits.headers().write(request, response, shown);
    }
  }

  private String peer() {
    if (peer == null) {
      peer = visits.clients().of(request);
    }
    return peer;
  }

  @Override
  public String address() {
    if (address == null) {
      address = visits.addresses().keyOf(peer());
    }
    return address;
  }

  @Override
  public @Nullable String user() {
    Principal principal = request.getUserPrincipal();
    return principal == null ? null : principal.getName();
  }

  @Override
  public boolean hasRole(String role) {
    return request.isUserInRole(role);
  }

  @Override
  public @Nullable String header(String name) {
    return request.getHeader(name);
  }

  @Override
  public @Nullable String parameter(String name) {
    return request.getParameter(name);
  }

  @Override
  public @Nullable String cookie(String name) {
    Cookie cookie = WebUtils.getCookie(request, name);
    return cookie == null ? null : cookie.getValue();
  }

  @Override
  public @Nullable String pathVariable(String name) {
    Object variables =
        patternVariables != null
            ? patternVariables
            : request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    return variables instanceof Map<?, ?> map && map.get(name) instanceof String value
        ? value
        : null;
  }

  @Override
  public @Nullable String resolve(Object resolver) {
    return ((KeyResolver) resolver).resolve(request);
  }

  @Override
  public Object request() {
    return request;
  }
}
