package dev.ratelimit.internal.rule;

import java.util.Map;
import java.util.TreeMap;

/** The properties of a rule, and what each accepts. */
final class RuleForms {

  private static final String PERMITS = "a whole number from 1 to 1000000000";
  private static final String TIME =
      " to 366d, as one whole number with ms, s, m, h or d; a bare number is seconds";
  private static final String PATTERNS = "path patterns that start with a slash, such as /api/**";

  static final Map<String, String> ACCEPTED =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("name", "letters, digits, '-', '_' and '.', different for each rule"),
              Map.entry("limit", "a whole number from 0 to 1000000000"),
              Map.entry("window", "1ms" + TIME),
              Map.entry("algorithm", "a built-in algorithm or the name of an Algorithm bean"),
              Map.entry("burst", PERMITS + ", with token-bucket or leaky-bucket"),
              Map.entry("max-wait", "with leaky-bucket, 0" + TIME),
              Map.entry("key", KeySources.FORMS),
              Map.entry("paths", PATTERNS),
              Map.entry("exclude-paths", PATTERNS + ", beside paths"),
              Map.entry("methods", "HTTP methods such as GET or POST, beside paths"),
              Map.entry("store", "memory or redis"),
              Map.entry("failure-policy", "open, closed or local"),
              Map.entry(
                  "cost",
                  "a whole number from 0 to 1000000000, or a SpEL expression (in YAML, quoted)"),
              Map.entry("when", "a SpEL condition over #request (in YAML, quoted)"),
              Map.entry("count", "all, failures or successes; only all with leaky-bucket"),
              Map.entry("block-for", "1ms" + TIME),
              Map.entry("mode", "enforce or shadow"),
              Map.entry("tier-by", "beside tiers, role or one of " + KeySources.FORMS),
              Map.entry(
                  "tiers",
                  "tiers.NAME.limit, a whole number from 0 to 1000000000 or unlimited; and with a"
                      + " bucket tiers.NAME.burst, "
                      + PERMITS),
              Map.entry("lease", PERMITS + ", without leaky-bucket or block-for")));

  private RuleForms() {}

  /** What a property accepts; anything after a dot or an index is ignored. */
  static String of(String property) {
    return ACCEPTED.getOrDefault(property.split("[.\\[]", 2)[0], "see the property reference");
  }
}
