package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.rule.Cost;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.KeySources;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.RuleText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.env.Environment;

/** Checks one annotation, and parses its expressions. */
final class UseReader {

  private final RateLimited annotation;
  private final String method;
  private final String origin;
  private final RuleFactory factory;
  private final Environment environment;
  private final Map<String, Integer> parameters = new HashMap<>();
  private final Map<String, Class<?>> variables = new HashMap<>();

  UseReader(Annotations.Found found, String method, RuleFactory factory, Environment environment) {
    this.method = method;
    this.factory = factory;
    this.environment = environment;
    annotation = found.annotation();
    variables.putAll(factory.keySources().stack().requestVariables());
    origin = "@RateLimited on " + method + ", ";
    Class<?>[] types = found.declaration().getParameterTypes();
    @Nullable String[] names =
        new DefaultParameterNameDiscoverer().getParameterNames(found.declaration());
    for (int i = 0; i < types.length; i++) {
      parameters.put("p" + i, i);
      parameters.put("a" + i, i);
      if (names != null && names[i] != null) {
        parameters.put(names[i], i);
      }
    }
    parameters.forEach((name, position) -> variables.put(name, types[position]));
  }

  /** The uses of the named rules, or of a rule of the method's own, kept under its id. */
  List<Use> read(String methodId, Supplier<String> ownName) {
    Map<String, String> own = ownRule();
    if (own.isEmpty() == (annotation.value().length == 0)) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + method,
          null,
          own.isEmpty() ? "names no rule and sets no limit" : "both names a rule and defines one",
          "@RateLimited(\"rule\"), or @RateLimited(limit = 10, window = \"1m\")");
    }
    BeanFactory beans = factory.keySources().beans();
    String key = resolved(annotation.key());
    String costText = resolved(annotation.cost());
    Cost cost = costText.isEmpty() ? null : Cost.parse(origin + "cost", costText, variables, beans);
    Formula formula =
        KeySources.isExpression(key) ? new Formula(origin + "key", key, variables, beans) : null;
    boolean hasSource = formula == null && !key.isEmpty();
    if (!own.isEmpty()) {
      if (hasSource) {
        own.put("key", key);
      }
      var text = new RuleText(ownName.get(), origin, own);
      Rule rule = factory.create(text, methodId + key, formula != null ? formula.toString() : null);
      return List.of(new Use(method, rule.name(), rule, null, formula, cost, parameters));
    }
    List<Use> uses = new ArrayList<>();
    for (String written : annotation.value()) {
      String name = resolved(written);
      KeySource source =
          hasSource ? factory.keySources().borrowed(origin + "key", name, key) : null;
      uses.add(new Use(method, name, null, source, formula, cost, parameters));
    }
    return uses;
  }

  private Map<String, String> ownRule() {
    Map<String, String> own = new HashMap<>();
    own.put("limit", number(annotation.limit()));
    own.put("burst", number(annotation.burst()));
    own.put("window", resolved(annotation.window()));
    own.put("algorithm", resolved(annotation.algorithm()));
    own.values().removeIf(String::isEmpty);
    return own;
  }

  private static String number(long value) {
    return value == RateLimited.UNSET ? "" : Long.toString(value);
  }

  private String resolved(String text) {
    try {
      return environment.resolveRequiredPlaceholders(text).strip();
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + method,
          text,
          "a placeholder has no value",
          "${name} of a property that is set, or ${name:default}");
    }
  }
}
