package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Quota;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.convert.DurationStyle;

/**
 * A rule's properties as text, from configuration or from an annotation.
 *
 * @param name the rule's name
 * @param origin what precedes a property's name in an error
 * @param properties values by dashed name, such as {@code paths[0]} or {@code tiers[pro].limit}
 */
public record RuleText(String name, String origin, Map<String, String> properties) {

  /** Whether the rule has {@code hosts}. */
  public boolean isOutbound() {
    return !bind().hosts().isEmpty();
  }

  RuleDefinition bind() {
    Map<String, String> prefixed = new LinkedHashMap<>();
    properties.forEach(
        (property, value) -> {
          if (!value.isBlank()) {
            // An expression's commas do not make a list.
            boolean whole = property.equals("key") && KeySources.isExpression(value);
            prefixed.put("rule." + property + (whole ? "[0]" : ""), value.strip());
          } else if (!RuleProperties.isList(property)
              || property.equals("key")
              || property.equals("hosts")) {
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

  /** A time in milliseconds, of at least {@code least}. A bare number is seconds. */
  public long millis(String property, String value, long least) {
    if (property.equals("window") && value.matches("\\d+M")) {
      throw mistake(
          property,
          value,
          "is that minutes or months? Write "
              + value.toLowerCase(Locale.ROOT)
              + " for minutes, or month for a calendar quota");
    }
    Duration time;
    try {
      time = DurationStyle.detectAndParse(value, ChronoUnit.SECONDS);
    } catch (IllegalArgumentException e) {
      throw mistake(property, value, "cannot be read");
    }
    if (time.compareTo(Duration.ofMillis(least)) < 0
        || time.compareTo(Duration.ofMillis(Quota.MAX_WINDOW_MILLIS)) > 0) {
      throw mistake(property, value, "out of range");
    }
    if (time.toNanos() % 1_000_000 != 0) {
      throw mistake(property, value, "finer than a millisecond");
    }
    return time.toMillis();
  }

  /** A property's expression over the given variables, if it has one. */
  @Nullable Formula formula(
      String property, @Nullable String value, Map<String, Class<?>> variables, BeanFactory beans) {
    if (value == null) {
      return null;
    }
    var formula = new Formula(origin + property, value, variables, beans);
    require(!formula.isText(), property, Formula.QUOTED);
    return formula;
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
        origin + property, value, problem, RuleProperties.accepted(property));
  }

  void require(boolean condition, String property, String problem) {
    if (!condition) {
      throw mistake(property, problem);
    }
  }
}
