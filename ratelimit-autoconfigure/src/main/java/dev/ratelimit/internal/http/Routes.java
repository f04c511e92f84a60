package dev.ratelimit.internal.http;

import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.SingleSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * Which rules apply to a path. Patterns hang in a tree by their leading literal segments, so a
 * request is tried against few of them however many rules there are.
 */
public final class Routes {

  /**
   * A rule that applies.
   *
   * @param needsUser whether it must wait for authentication
   * @param pathVariables the variables of the matching pattern, if the rule reads any
   * @param submitsLogin whether a {@code failed-logins} rule takes this for a login form's request
   */
  public record Match(
      Rule rule, boolean needsUser, Map<String, String> pathVariables, boolean submitsLogin) {

    public Match(Rule rule, boolean needsUser, Map<String, String> pathVariables) {
      this(rule, needsUser, pathVariables, false);
    }
  }

  /** What a pattern has after its literal segments. The first two need no parsed path. */
  private enum Tail {
    NOTHING,
    ANYTHING,
    OTHER
  }

  /** One pattern of a rule. Its {@code alone} is the result where nothing else matches. */
  private record Route(
      List<Match> alone,
      PathPattern pattern,
      List<PathPattern> excluded,
      boolean readsVariables,
      String literalStart,
      Tail tail) {

    Rule rule() {
      return alone.get(0).rule();
    }
  }

  private static final class Node {
    final List<Route> routes = new ArrayList<>(0);
    final Map<String, Node> children = new HashMap<>();
  }

  private final Node root = new Node();

  /** Compiles the inbound rules' patterns, and rejects those that are wrong. */
  public Routes(RuleSet rules) {
    this(rules.all().stream().filter(rule -> !rule.scope().isOutbound()).toList());
  }

  /** The same for these rules. An outbound one with no paths covers them all. */
  public Routes(List<Rule> rules) {
    for (Rule rule : rules) {
      boolean coversAll = rule.scope().isOutbound() && rule.scope().paths().isEmpty();
      List<PathPattern> excluded =
          rule.scope().excludePaths().stream()
              .map(pattern -> parse(rule, "exclude-paths", pattern))
              .toList();
      for (String pattern : coversAll ? List.of("/**") : rule.scope().paths()) {
        for (String variable : rule.reads(SingleSource.Kind.PATH)) {
          if (!pattern.matches(".*\\{\\*?" + Pattern.quote(variable) + "[:}].*")) {
            throw mistake(rule, "paths", pattern, "has no {" + variable + "} for path:" + variable);
          }
        }
        add(rule, pattern, excluded);
      }
    }
  }

  private void add(Rule rule, String pattern, List<PathPattern> excluded) {
    Node node = root;
    var literal = new StringBuilder();
    for (String segment : StringUtils.tokenizeToStringArray(pattern, "/", false, true)) {
      if (segment.matches(".*[*?{].*")) {
        break;
      }
      node = node.children.computeIfAbsent(segment, key -> new Node());
      literal.append('/').append(segment);
    }
    Tail tail = Tail.OTHER;
    if (excluded.isEmpty() && rule.count() != Count.FAILED_LOGINS) {
      if (pattern.contentEquals(literal) || pattern.equals("/")) {
        tail = Tail.NOTHING;
      } else if (pattern.equals(literal + "/**")) {
        tail = Tail.ANYTHING;
      }
    }
    node.routes.add(
        new Route(
            List.of(new Match(rule, rule.needsUser(), Map.of())),
            parse(rule, "paths", pattern),
            excluded,
            !rule.reads(SingleSource.Kind.PATH).isEmpty(),
            literal.toString(),
            tail));
  }

  private static PathPattern parse(Rule rule, String property, String pattern) {
    if (pattern.replaceAll("\\{.*}", "").matches(".*([^/]\\*\\*|\\*\\*[^/]).*")) {
      throw mistake(rule, property, pattern, "** must be a whole segment");
    }
    try {
      return PathPatternParser.defaultInstance.parse(pattern);
    } catch (PatternParseException e) {
      throw mistake(rule, property, pattern, String.valueOf(e.getMessage()));
    }
  }

  private static InvalidConfigurationException mistake(
      Rule rule, String property, String pattern, String problem) {
    return new InvalidConfigurationException(
        "ratelimit.rules." + rule.name() + "." + property,
        pattern,
        problem,
        "Spring path patterns, such as /login, /api/** or /orders/{id}");
  }

  /** Whether a path has one reading: no escape, parameter, backslash, dot segment or "//". */
  public static boolean isPlain(String path) {
    char previous = 0;
    for (int i = 0; i < path.length(); i++) {
      char c = path.charAt(i);
      if (c == '%' || c == ';' || c == '\\' || (previous == '/' && (c == '/' || c == '.'))) {
        return false;
      }
      previous = c;
    }
    return true;
  }

  /** The rules for a {@link #isPlain plain} path. It is parsed only if some pattern needs that. */
  List<Match> match(String method, String path) {
    List<Match> matches = List.of();
    Node node = root;
    for (int slash = 0; node != null; ) {
      for (int i = 0; i < node.routes.size(); i++) {
        Route route = node.routes.get(i);
        if (!route.rule().scope().coversMethod(method)) {
          continue;
        }
        if (route.tail() == Tail.OTHER) {
          return match(method, PathContainer.parsePath(path));
        }
        if (route.tail() == Tail.ANYTHING || slash >= path.length() - 1) {
          matches = matches.isEmpty() ? route.alone() : with(matches, route.alone().get(0));
        }
      }
      if (slash == path.length() || node.children.isEmpty()) {
        break;
      }
      int next = path.indexOf('/', slash + 1);
      int end = next < 0 ? path.length() : next;
      node = node.children.get(path.substring(slash + 1, end));
      slash = end;
    }
    return matches;
  }

  /** The rules for a request, each once. Their {@code when} conditions are not yet applied. */
  public List<Match> match(String method, PathContainer path) {
    return match(method, path, List.of(), route -> true);
  }

  /** The rules that any of the readings of a path matches. */
  public List<Match> matchAny(String method, PathContainer... readings) {
    List<Match> matches = List.of();
    for (PathContainer path : readings) {
      matches = match(method, path, matches, route -> true);
    }
    return matches;
  }

  /** The rules for a health probe: those whose pattern spells out a probe's path. */
  public List<Match> matchProbe(String method, String path, HealthProbes probes) {
    return match(
        method,
        PathContainer.parsePath(path),
        List.of(),
        route -> probes.contains(route.literalStart()));
  }

  private List<Match> match(
      String method, PathContainer path, List<Match> earlier, Predicate<Route> eligible) {
    List<Match> matches = collect(method, path, earlier, eligible);
    int last = path.elements().size() - 1;
    // A later filter may trim a trailing slash, and so reach the handler of the path without it.
    return last > 0 && path.elements().get(last) instanceof PathContainer.Separator
        ? collect(method, path.subPath(0, last), matches, eligible)
        : matches;
  }

  private List<Match> collect(
      String method, PathContainer path, List<Match> earlier, Predicate<Route> eligible) {
    List<Match> matches = earlier;
    Iterator<PathContainer.Element> elements = path.elements().iterator();
    for (Node node = root; node != null; node = childOf(node, elements)) {
      for (Route route : node.routes) {
        if (route.rule().scope().coversMethod(method)
            && eligible.test(route)
            && applies(route, path)) {
          matches = with(matches, matchOf(route, method, path));
        }
      }
    }
    return matches;
  }

  private static @Nullable Node childOf(Node node, Iterator<PathContainer.Element> elements) {
    while (elements.hasNext()) {
      if (elements.next() instanceof PathContainer.PathSegment segment) {
        return node.children.get(segment.valueToMatch());
      }
    }
    return null;
  }

  private static Match matchOf(Route route, String method, PathContainer path) {
    Match usual = route.alone().get(0);
    var found = route.readsVariables() ? route.pattern().matchAndExtract(path) : null;
    boolean submitsLogin =
        route.rule().count() == Count.FAILED_LOGINS
            && LoginRequests.submitsLogin(
                route.rule().scope(), route.pattern().getPatternString(), method, path);
    return found == null && !submitsLogin
        ? usual
        : new Match(
            usual.rule(),
            usual.needsUser(),
            found == null ? Map.of() : found.getUriVariables(),
            submitsLogin);
  }

  /** A rule's first match stands, unless only a later one knows the request for a login. */
  private static List<Match> with(List<Match> matches, Match added) {
    List<Match> all = new ArrayList<>(matches.size() + 1);
    for (int i = 0; i < matches.size(); i++) {
      Match match = matches.get(i);
      if (!match.rule().name().equals(added.rule().name())) {
        all.add(match);
      } else if (match.submitsLogin() || !added.submitsLogin()) {
        return matches;
      }
    }
    all.add(added);
    return all;
  }

  private static boolean applies(Route route, PathContainer path) {
    if (!route.pattern().matches(path)) {
      return false;
    }
    for (PathPattern excluded : route.excluded()) {
      if (excluded.matches(path)) {
        return false;
      }
    }
    return true;
  }
}
