package dev.ratelimit.internal.rule;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Checks the properties that say where a rule applies. */
final class ScopeFactory {

  private static final Set<String> HTTP_METHODS =
      Set.of(
          "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT QUERY COPY LOCK MKCOL MOVE PROPFIND PROPPATCH REPORT SEARCH UNLOCK"
              .split(" "));
  private static final Pattern HOST =
      Pattern.compile("((\\*\\.)?[\\w-]+(\\.[\\w-]+)*\\.?|\\[[\\da-f:.]+])(:\\d{1,5})?");

  private ScopeFactory() {}

  static Scope create(RuleText text, RuleDefinition rule, KeySources sources) {
    Set<String> methods = new LinkedHashSet<>();
    for (String method : rule.methods()) {
      methods.add(method.toUpperCase(Locale.ROOT));
    }
    if (methods.equals(Set.of("ALL"))) {
      methods.clear();
    }
    text.require(HTTP_METHODS.containsAll(methods), "methods", "not an HTTP method");
    if (rule.paths().isEmpty() && rule.hosts().isEmpty()) {
      text.require(methods.isEmpty(), "methods", "has no effect without paths");
      text.require(rule.excludePaths().isEmpty(), "exclude-paths", "has no effect without paths");
    }
    List<String> hosts = rule.hosts().stream().map(host -> host.toLowerCase(Locale.ROOT)).toList();
    text.require(hosts.stream().allMatch(HOST.asMatchPredicate()), "hosts", "not a host");
    return new Scope(
        patterns(text, "paths", rule.paths()),
        patterns(text, "exclude-paths", rule.excludePaths()),
        methods,
        hosts,
        text.formula("when", rule.when(), sources.stack().requestVariables(), sources.beans()));
  }

  private static List<String> patterns(RuleText text, String property, List<String> patterns) {
    for (String pattern : patterns) {
      if (!pattern.startsWith("/")) {
        throw text.mistake(property, pattern, "does not start with a slash");
      }
      if (pattern.matches("(?s).*[\\s,;|]/.*")) {
        throw text.mistake(property, pattern, "looks like several paths; write them as a list");
      }
      if (pattern.replaceAll("\\{.*}", "").matches("(?s).*(#|\\?.*=).*")) {
        throw text.mistake(property, pattern, "a query or a comment is no part of a path");
      }
    }
    return patterns;
  }
}
