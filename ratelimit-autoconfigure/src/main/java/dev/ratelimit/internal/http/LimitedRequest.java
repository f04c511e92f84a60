package dev.ratelimit.internal.http;

import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.engine.InstantAdmission;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.web.method.HandlerMethod;

/**
 * One request on its way through the limiter. A web stack's subclass reads the request, and its
 * filters call these steps in order:
 *
 * <ol>
 *   <li>{@link #route}, to find the rules;
 *   <li>{@link #chargeBeforeSecurity}, for the rules that need no user, so that guessing is seen;
 *   <li>{@link #chargeAfterSecurity}, behind all other filters, for the rest;
 *   <li>{@link #end}, once the response is complete.
 * </ol>
 */
public abstract class LimitedRequest implements InboundRequest, ClientAddresses.RawHeaders {

  protected final HttpLimiter limiter;
  private final LiveRules.View<Routes> routes;
  private final LiveRules.Snapshot rules;
  private final RequestOutcome outcome = new RequestOutcome();
  private List<Routes.Match> matches = List.of();
  private List<RuleDecision> shown = List.of();
  private @Nullable CallReservation reservation;
  private @Nullable InstantAdmission instant;
  private @Nullable LoginAttempt login;
  private @Nullable Map<String, String> patternVariables;
  private @Nullable String client;
  private @Nullable String address;
  private boolean asksForQuotas;
  private List<String> concealed = List.of();

  protected LimitedRequest(HttpLimiter limiter) {
    this.limiter = limiter;
    routes = limiter.routes();
    rules = limiter.rules.current();
  }

  protected abstract String method();

  protected abstract boolean hasQuery();

  /** The client's address, by way of {@link ClientAddresses#behind}. */
  protected abstract String findClient();

  /** A variable of the pattern by which the handler was chosen. */
  protected abstract @Nullable String handlersPathVariable(String name);

  /** Sets the response's quota headers, by way of {@link #writeQuotaHeaders}. */
  protected abstract void quotasChanged();

  /**
   * Finds the rules for a {@link Routes#isPlain plain} path within the application. False if the
   * filters have nothing to do.
   */
  public final boolean route(String path) {
    Routes known = rules.get(routes);
    HealthProbes probes = limiter.options.probes();
    matches = known.match(method(), path);
    if (!matches.isEmpty()
        && probes.contains(path)
        && isRead()
        && !hasQuery()
        && !limiter.hasCredentials(this::header)) {
      matches = known.matchProbe(method(), path, probes);
    }
    asksForQuotas = path.equals(limiter.options.quotaPath()) && isRead();
    return asksForQuotas || !matches.isEmpty();
  }

  /**
   * The same for any other path, under each of its readings, so that no spelling gets round a rule:
   * as Spring chooses a handler by it, and with dots and doubled slashes resolved, as a container
   * or an upstream reads it.
   */
  public final boolean route(PathContainer... readings) {
    matches = rules.get(routes).matchAny(method(), readings);
    return !matches.isEmpty();
  }

  private boolean isRead() {
    return method().equals("GET") || method().equals("HEAD");
  }

  /** The rules whose paths match. */
  public final List<Routes.Match> matches() {
    return matches;
  }

  /**
   * Charges the rules that need no user. Null if the request may go on at once; otherwise {@link
   * #show} the verdict's standings.
   */
  public final @Nullable Admission chargeBeforeSecurity() {
    List<Claim> due = claimsDue(false);
    if (due.isEmpty() || admitsAtOnce(due)) {
      return null;
    }
    boolean moreFollow = false;
    for (int i = 0; i < matches.size(); i++) {
      moreFollow |= matches.get(i).needsUser();
    }
    return moreFollow && !asksForQuotas
        ? reservation().chargeEarly(due)
        : reservation().charge(due);
  }

  /** Notes that Security has let the request through, and charges the other rules likewise. */
  public final @Nullable Admission chargeAfterSecurity() {
    outcome.reachedApplication();
    if (login != null) {
      login.reachedApplication();
    }
    if (asksForQuotas && !outcome.hasFailed() && QuotaPath.isAccepted(this)) {
      reservation().giveBackUnder(CallerQuotas::lists);
    }
    boolean wasLogin = login != null;
    List<Claim> due = claimsDue(true);
    if (login != null && !wasLogin) {
      login.reachedApplication();
    }
    // Even with nothing due, permits that the first step only borrowed must now be charged.
    return (due.isEmpty() && !awaitsEnd()) || admitsAtOnce(due) ? null : reservation().charge(due);
  }

  private boolean admitsAtOnce(List<Claim> due) {
    InstantAdmission admitted =
        reservation == null ? InstantAdmission.tryFor(limiter.engine, due, instant) : null;
    if (admitted == null) {
      return false;
    }
    instant = admitted;
    show(admitted.standings());
    return true;
  }

  private List<Claim> claimsDue(boolean afterSecurity) {
    List<Claim> due = List.of();
    for (int i = 0; i < matches.size(); i++) {
      Routes.Match match = matches.get(i);
      if (match.needsUser() == afterSecurity && isDue(match)) {
        patternVariables = match.pathVariables();
        due = due.isEmpty() ? new ArrayList<>(matches.size()) : due;
        due.add(claim(match.rule(), () -> limiter.claims.ofRequest(match.rule(), this)));
        patternVariables = null;
        if (login == null && match.rule().count() == Count.FAILED_LOGINS) {
          login = new LoginAttempt(this, matches.stream().anyMatch(Routes.Match::submitsLogin));
        }
      }
    }
    return due;
  }

  private boolean isDue(Routes.Match match) {
    Rule rule = match.rule();
    boolean counts =
        rule.count() == Count.FAILED_LOGINS
            ? LoginAttempt.isMadeBy(this, match)
            : !asksForQuotas || QuotaPath.isCharged(this, match);
    return counts && !isExempt() && rule.scope().holdsFor(this);
  }

  /** Whether the filter after Security answers the request itself, with {@link CallerQuotas}. */
  public final boolean asksForQuotas() {
    return asksForQuotas;
  }

  /** Spring Security has accepted credentials of this request. */
  public final void authenticated(Authenticated how) {
    outcome.authenticated();
    if (login != null) {
      login.authenticated(how);
    }
  }

  /** Spring Security has rejected credentials of this request. */
  public final void authenticationFailed(boolean ofPassword) {
    outcome.authenticationFailed();
    if (login != null) {
      login.failed();
    } else if (ofPassword && !isExempt()) {
      LoginAttempt.warnOfUncounted(this);
    }
  }

  /** One check has rejected credentials of this request, which another may yet accept. */
  public final void authenticationDoubted() {
    if (login != null) {
      login.doubted();
    }
  }

  @Override
  public final void handlerTakesLogin() {
    login = new LoginAttempt(this, true);
    login.reachedApplication();
  }

  /** Whether the request is charged under a {@code failed-logins} rule. */
  public final boolean isLoginAttempt() {
    return login != null;
  }

  /** Whether the handler that Spring chose is this method, or overrides it. */
  protected static boolean isHandledBy(@Nullable Object handler, Method method) {
    if (!(handler instanceof HandlerMethod chosen)) {
      return false;
    }
    Class<?> type = chosen.getBeanType();
    return chosen.getMethod().equals(method)
        || (method.getDeclaringClass().isAssignableFrom(type)
            && ClassUtils.getMostSpecificMethod(method, type).equals(chosen.getMethod()));
  }

  /** The handler has returned, and {@link #user} still tells whom it may have signed in. */
  public final void leftApplication() {
    if (login != null) {
      login.leftApplication();
    }
  }

  /**
   * An exception or a timeout has ended the work, whatever status a handler may yet give it.
   *
   * @param statusIfSent the response's status if it is committed, and otherwise 0
   */
  public final void brokeOff(@Nullable Throwable cause, int statusIfSent) {
    outcome.brokeOff(cause, statusIfSent);
  }

  /** The client has gone before any status was sent. */
  public final void hungUp() {
    outcome.hungUp();
  }

  /** Whether anything depends on {@link #end}. */
  public final boolean awaitsEnd() {
    return reservation != null && reservation.awaitsEnd();
  }

  /** Frees permits in flight, and settles what depends on the outcome. Waits for no store. */
  public final void end(int status, Object response) {
    if (login != null) {
      login.ended(status);
    }
    boolean securedPost =
        limiter.isSecured() && !matches.isEmpty() && method().equalsIgnoreCase("POST");
    reservation()
        .end(
            outcome.ending(status, securedPost),
            variable -> variable.equals("response") ? response : request());
  }

  /**
   * The same where the client has gone and the server has let go of the request, so that nothing of
   * it may be read.
   *
   * @param statusIfSent the response's status if it is known to be sent, and otherwise 0
   */
  public final void endUnseen(int statusIfSent) {
    if (statusIfSent == 0) {
      outcome.hungUp();
    }
    reservation().end(outcome.ending(statusIfSent, false), null);
  }

  @Override
  public final void show(List<RuleDecision> standings) {
    if (standings.isEmpty()) {
      return;
    }
    List<RuleDecision> all = standings;
    if (!shown.isEmpty() || standings.size() > 1) {
      all = new ArrayList<>(shown.size() + standings.size());
      for (int i = 0; i < shown.size(); i++) {
        all.add(shown.get(i));
      }
      for (int i = 0; i < standings.size(); i++) {
        QuotaHeaders.keepTighter(all, standings.get(i));
      }
    }
    shown = all;
    quotasChanged();
  }

  @Override
  public final synchronized void conceal(String rule) {
    if (!concealed.contains(rule)) {
      concealed = Stream.concat(concealed.stream(), Stream.of(rule)).toList();
    }
  }

  final synchronized boolean conceals(String rule) {
    return concealed.contains(rule);
  }

  /** Gives the quota headers of all that has been {@link #show shown}. */
  protected final void writeQuotaHeaders(BiConsumer<String, String> response) {
    limiter.writeHeaders(shown, response);
  }

  @Override
  public final LiveRules.Snapshot rules() {
    return rules;
  }

  @Override
  public final synchronized CallReservation reservation() {
    if (reservation == null) {
      reservation = limiter.engine.open(true);
      if (instant != null) {
        instant.handTo(reservation);
      }
    }
    return reservation;
  }

  @Override
  public final boolean isExempt() {
    return limiter.clients().exemptsAnyone() && limiter.clients().isExempt(client(), this);
  }

  private String client() {
    if (client == null) {
      client = findClient();
    }
    return client;
  }

  @Override
  public final String address() {
    if (address == null) {
      address = limiter.clients().keyOf(client());
    }
    return address;
  }

  @Override
  public final @Nullable String pathVariable(String name) {
    return patternVariables != null ? patternVariables.get(name) : handlersPathVariable(name);
  }
}
