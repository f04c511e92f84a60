package dev.ratelimit.replay;

import dev.ratelimit.RuleDecision;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Verdict;
import dev.ratelimit.internal.http.HealthProbes;
import dev.ratelimit.internal.http.PathReadings;
import dev.ratelimit.internal.http.Routes;
import dev.ratelimit.internal.rule.Addresses;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.replay.log.Request;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;

/** Puts recorded requests to the limiter as the filter would have, and keeps the totals. */
final class Replay {

  /** Whether the log has only times and clients, so that every rule applies. */
  final boolean withoutPaths;

  /** Whether each rule is judged as if it were the only one. */
  final boolean alone;

  final Map<String, RuleTrial> trials = new LinkedHashMap<>();
  final DistinctCount clients = new DistinctCount();
  final DistinctCount refusedClients = new DistinctCount();
  final long firstMillis;
  long lastMillis;
  long requests;
  long refused;
  long exempt;
  long unmatched;
  long options;

  private final Sandbox sandbox;
  private final Addresses addresses;
  private final Routes routes;
  private final HealthProbes probes;
  private final List<Routes.Match> everyRule;
  private final String contextPath;
  private final String servletPath;

  Replay(Sandbox sandbox, RulesFile file, Request first, boolean alone) {
    this.sandbox = sandbox;
    this.alone = alone;
    RuleSet rules = sandbox.rules();
    if (rules.all().isEmpty()) {
      throw new ReplayException(
          "There are no rules under ratelimit.rules. If a profile holds them, name it with --profile");
    }
    withoutPaths = first.http() == null;
    firstMillis = first.millis();
    addresses = sandbox.addresses();
    routes = new Routes(rules);
    probes = HealthProbes.of(file.environment());
    everyRule =
        rules.all().stream()
            .map(rule -> new Routes.Match(rule, rule.needsUser(), Map.of()))
            .toList();
    rules
        .all()
        .forEach(
            rule ->
                trials.put(rule.name(), new RuleTrial(rule, sandbox.claims(), sandbox.store())));
    contextPath = file.prefix("server.servlet.context-path");
    servletPath = file.prefix("spring.mvc.servlet.path");
  }

  void accept(Request request) {
    sandbox.moveTo(request.millis());
    lastMillis = request.millis();
    requests++;
    String address = addresses.keyOf(request.client());
    clients.add(address);
    Request.Http http = request.http();
    List<Routes.Match> matches =
        (http == null ? everyRule : match(http, request.status()))
            .stream().filter(match -> trialOf(match).obstacle == null).toList();
    if (addresses.isExempt(request.client()) && !request.forwardsForOthers()) {
      exempt++;
    } else if (matches.isEmpty()) {
      unmatched++;
    } else {
      options += http != null && http.method().equals("OPTIONS") ? 1 : 0;
      boolean wentAhead = true;
      for (List<Routes.Match> together :
          alone ? matches.stream().map(List::of).toList() : List.of(matches)) {
        wentAhead &= judge(request, address, together);
      }
      if (!wentAhead) {
        refused++;
        refusedClients.add(address);
      }
    }
  }

  private RuleTrial trialOf(Routes.Match match) {
    return Objects.requireNonNull(trials.get(match.rule().name()));
  }

  private List<Routes.Match> match(Request.Http http, int status) {
    String written = http.path();
    String resolved =
        Routes.isPlain(written)
            ? written
            : PathReadings.resolved(PathContainer.parsePath(written), "").value();
    List<PathContainer> readings =
        Stream.of(written, resolved).distinct().flatMap(this::withinApplication).toList();
    String path = readings.size() == 1 ? readings.get(0).value() : "";
    boolean isProbe =
        probes.contains(path)
            && http.method().matches("GET|HEAD")
            && http.query() == null
            && http.user() == null;
    List<Routes.Match> matches =
        isProbe
            ? routes.matchProbe(http.method(), path, probes)
            : routes.matchAny(http.method(), readings.toArray(PathContainer[]::new));
    // Outside a form, only a line with a user or a 401 may have carried a password.
    return matches.stream()
        .filter(
            match ->
                match.rule().count() != Count.FAILED_LOGINS
                    || match.submitsLogin()
                    || http.user() != null
                    || status == 401)
        .toList();
  }

  /** Empty if the path is not the application's. */
  private Stream<PathContainer> withinApplication(String path) {
    return (path + "/").startsWith(contextPath + "/")
        ? Stream.of(PathReadings.within(servletPath, path.substring(contextPath.length())))
        : Stream.empty();
  }

  /** Charges the rules all or nothing: first those that need no user, then the others. */
  private boolean judge(Request request, String address, List<Routes.Match> matches) {
    Request.Http http = request.http();
    List<RuleTrial> judged = new ArrayList<>();
    List<Claim> beforeSecurity = new ArrayList<>();
    List<Claim> afterSecurity = new ArrayList<>();
    for (Routes.Match match : matches) {
      RuleTrial trial = trialOf(match);
      judged.add(trial);
      (match.needsUser() ? afterSecurity : beforeSecurity)
          .add(trial.claim(address, http, match.pathVariables()));
    }
    CallReservation reservation = sandbox.open();
    Verdict verdict = reservation.tryCharge(beforeSecurity).join();
    List<RuleDecision> decisions = new ArrayList<>(verdict.decisions());
    if (verdict.refusal() == null) {
      verdict = reservation.tryCharge(afterSecurity).join();
      decisions.addAll(verdict.decisions());
    }
    boolean wentAhead = verdict.refusal() == null;
    LoggedOutcome.of(request).end(reservation);
    sandbox.store().requireNoFailure();
    judged.forEach(trial -> trial.count(request, wentAhead, decisions));
    return wentAhead;
  }
}
