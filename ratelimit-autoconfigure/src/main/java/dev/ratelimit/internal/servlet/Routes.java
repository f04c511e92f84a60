package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.SingleSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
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
   * @param rule the rule
   * @param needsUser whether it must wait for authentication
   * @param pathVariables the variables of the matching pattern, if the rule reads any
   */
  public record Match(Rule rule, boolean needsUser, Map<String, String> pathVariables) {}

  private record Route(
      Match match, PathPattern pattern, List<PathPattern> excluded, boolean readsVariables) {}

  private static final class Node {
    final List<Route> routes = new ArrayList<>(0);
    final Map<String, Node> children = new HashMap<>();
  }

  private final Node root = new Node();

  /** Compiles the rules' patterns, and rejects those that are wrong. */
  public Routes(RuleSet rules) {
    for (Rule rule : rules.all()) {
      if (rule.scope().isOutbound()) {
        continue;
      }
      List<PathPattern> excluded =
          rule.scope().excludePaths().stream()
              .map(pattern -> parse(rule, "exclude-paths", pattern))
              .toList();
      for (String pattern : rule.scope().paths()) {
        for (String variable : rule.reads(SingleSource.Kind.PATH)) {
          if (!pattern.matches(".*\\{\\*?" + Pattern.quote(variable) + "[:}].*")) {
            throw mistake(rule, "paths", pattern, "has no {" + variable + "} for path:" + variable);
          }
        }
        var match = new Match(rule, rule.needsUser(), Map.of());
        boolean readsVariables = !rule.reads(SingleSource.Kind.PATH).isEmpty();
        nodeOf(pattern)
            .routes
            .add(new Route(match, parse(rule, "paths", pattern), excluded, readsVariables));
      }
    }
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

  private Node nodeOf(String pattern) {
    Node node = root;
    for (String segment : StringUtils.tokenizeToStringArray(pattern, "/", false, true)) {
      if (segment.matches(".*[*?{].*")) {
        break;
      }
      node = node.children.computeIfAbsent(segment, key -> new Node());
    }
    return node;
  }

  boolean isEmpty() {
    return root.routes.isEmpty() && root.children.isEmpty();
  }

  /**
   * False if no pattern can match the unencoded path that starts at {@code from}. Parses nothing.
   */
  boolean mayMatch(String uri, int from) {
    Node node = root;
    for (int slash = from; node != null && node.routes.isEmpty() && slash < uri.length(); ) {
      int next = uri.indexOf('/', slash + 1);
      int end = next < 0 ? uri.length() : next;
      node = node.children.get(uri.substring(slash + 1, end));
      slash = end;
    }
    return node != null && !node.routes.isEmpty();
  }

  /** The rules for a request, each once. Their {@code when} conditions are not yet applied. */
  public List<Match> match(String method, PathContainer path) {
    return match(method, path, List.of());
  }

  /** Adds to the rules that another reading of the path has matched. */
  List<Match> match(String method, PathContainer path, List<Match> earlier) {
    List<Match> matches = collect(method, path, earlier);
    int last = path.elements().size() - 1;
    // A later filter may trim a trailing slash, and so reach the handler of the path without it.
    return last > 0 && path.elements().get(last) instanceof PathContainer.Separator
        ? collect(method, path.subPath(0, last), matches)
        : matches;
  }

  private List<Match> collect(String method, PathContainer path, List<Match> earlier) {
    List<Match> matches = collect(root, method, path, earlier);
    Node node = root;
    for (PathContainer.Element element : path.elements()) {
      if (element instanceof PathContainer.PathSegment segment) {
        node = node.children.get(segment.valueToMatch());
        if (node == null) {
          break;
        }
        matches = collect(node, method, path, matches);
      }
    }
    return matches;
  }

  private static List<Match> collect(
      Node node, String method, PathContainer path, List<Match> earlier) {
    List<Match> matches = earlier;
    for (Route route : node.routes) {
      Rule rule = route.match().rule();
      if (rule.scope().coversMethod(method) && !has(matches, rule) && applies(route, path)) {
        matches = matches.isEmpty() ? new ArrayList<>(4) : matches;
        var found = route.readsVariables() ? route.pattern().matchAndExtract(path) : null;
        matches.add(
            found == null
                ? route.match()
                : new Match(rule, route.match().needsUser(), found.getUriVariables()));
      }
    }
    return matches;
  }

  private static boolean has(List<Match> matches, Rule rule) {
    for (Match match : matches) {
      if (match.rule().name().equals(rule.name())) {
        return true;
      }
    }
    return false;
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
