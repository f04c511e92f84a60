package dev.ratelimit.internal.rule;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/**
 * A rule's properties as text, from configuration or from an annotation.
 *
 * @param name the rule's name
 * @param origin what precedes a property's name in an error
 * @param properties values by dashed name, such as {@code paths[0]} or {@code tiers[pro].limit}
 */
public record RuleText(String name, String origin, Map<String, String> properties) {

  /** The dashed names of a rule's properties. */
  public static Set<String> propertyNames() {
    return Collections.unmodifiableSet(RuleForms.ACCEPTED.keySet());
  }

  /** What a property accepts. */
  public static String formsOf(String property) {
    return RuleForms.of(property);
  }

  RuleDefinition bind() {
    Map<String, String> prefixed = new LinkedHashMap<>();
    properties.forEach(
        (property, value) -> {
          if (!value.isBlank()) {
            prefixed.put("rule." + property, value.strip());
          } else if (!List.of("paths", "exclude-paths", "methods").contains(property)) {
            throw mistake(property, "empty (in YAML, an unquoted # starts a comment)");
          }
        });
    try {
      return new Binder(new MapConfigurationPropertySource(prefixed))
          .bindOrCreate("rule", RuleDefinition.class);
    } catch (BindException e) {
      String property = e.getName().toString().replaceFirst("^rule\\.", "");
      throw mistake(property, "cannot be read");
    }
  }

  /** A mistake in a property, quoting its value as it was written. */
  InvalidConfigurationException mistake(String property, String problem) {
    List<String> values =
        properties.entrySet().stream()
            .filter(
                each -> each.getKey().equals(property) || each.getKey().startsWith(property + "["))
            .map(Map.Entry::getValue)
            .toList();
    return mistake(property, values.isEmpty() ? null : String.join(",", values), problem);
  }

  InvalidConfigurationException mistake(String property, @Nullable Object value, String problem) {
    return new InvalidConfigurationException(
        origin + property, value, problem, RuleForms.of(property));
  }

  void require(boolean condition, String property, String problem) {
    if (!condition) {
      throw mistake(property, problem);
    }
  }
}
