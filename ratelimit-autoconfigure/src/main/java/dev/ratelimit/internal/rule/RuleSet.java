package dev.ratelimit.internal.rule;

import dev.ratelimit.internal.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The configured rules at one moment. */
public final class RuleSet {

  private final List<Rule> rules;
  private final Map<String, Rule> byName = new HashMap<>();

  public RuleSet(List<Rule> rules) {
    this.rules = List.copyOf(rules);
    for (Rule rule : rules) {
      // Interned, so that a caller's literal is found without comparing characters.
      byName.put(rule.name().intern(), rule);
      byName.put(Names.canonical(rule.name()), rule);
    }
  }

  public List<Rule> all() {
    return rules;
  }

  /** The rule of that name, in any relaxed spelling. */
  public @Nullable Rule find(String name) {
    Rule rule = byName.get(name);
    return rule != null ? rule : byName.get(Names.canonical(name));
  }

  public List<String> names() {
    return rules.stream().map(Rule::name).toList();
  }
}
