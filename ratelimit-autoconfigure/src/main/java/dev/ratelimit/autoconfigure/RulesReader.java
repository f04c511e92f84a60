package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.Names;
import dev.ratelimit.rule.InvalidConfigurationException;
import dev.ratelimit.rule.RuleText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Gathers each rule's properties from all property sources.
 *
 * <p>Boot's binder takes a map or a list but not either, and sees the {@code login-ip} of a file
 * and the {@code LOGIN_IP} of an environment variable as different rules. So names are sorted out
 * here, and the binder gets one rule at a time.
 */
final class RulesReader {

  static final ConfigurationPropertyName RULES = ConfigurationPropertyName.of("ratelimit.rules");

  private static final Set<String> LISTS = Set.of("key", "paths", "exclude-paths", "methods");

  /** A rule's properties in one source. */
  private record Written(String name, Map<String, String> properties) {}

  private final ConfigurableEnvironment environment;

  /** By canonical name, each with its layers from the highest source down. */
  private final Map<String, List<Written>> rules = new LinkedHashMap<>();

  private boolean listSeen;

  private RulesReader(ConfigurableEnvironment environment) {
    this.environment = environment;
  }

  static List<RuleText> read(ConfigurableEnvironment environment) {
    var reader = new RulesReader(environment);
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names) {
        reader.read(names);
      }
    }
    return reader.rules.values().stream().map(RulesReader::merge).toList();
  }

  static boolean isEnvironment(ConfigurationPropertySource source) {
    return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
  }

  static String valueOf(ConfigurationPropertySource source, ConfigurationPropertyName name) {
    ConfigurationProperty property = source.getConfigurationProperty(name);
    return property == null ? "" : String.valueOf(property.getValue());
  }

  private void read(IterableConfigurationPropertySource source) {
    Map<String, Written> named = new LinkedHashMap<>();
    Map<String, Map<String, String>> items = new LinkedHashMap<>();
    boolean emptyList = false;
    for (ConfigurationPropertyName name : source.filter(each -> RULES.equals(each.chop(2)))) {
      String value = environment.resolvePlaceholders(valueOf(source, name));
      List<String> words = new ArrayList<>();
      for (int i = 2; i < name.getNumberOfElements(); i++) {
        words.add(name.getElement(i, Form.ORIGINAL));
      }
      if (words.isEmpty() && value.matches("|\\[]|\\{}")) {
        emptyList = true;
        continue;
      }
      // Only in an environment variable does a name of several words fall apart.
      int nameLength = 1;
      while (isEnvironment(source)
          && nameLength < words.size()
          && propertyOf(words, nameLength) == null) {
        nameLength++;
      }
      String property = propertyOf(words, nameLength);
      if (property == null) {
        throw new InvalidConfigurationException(
            name.toString(),
            value,
            "there is no such property",
            "ratelimit.rules.NAME. followed by " + String.join(", ", RuleText.propertyNames()));
      }
      String rule = String.join("-", words.subList(0, nameLength));
      if (nameLength == 1 && name.isNumericIndex(2)) {
        items.computeIfAbsent(rule, index -> new LinkedHashMap<>()).put(property, value);
      } else {
        named
            .computeIfAbsent(
                isEnvironment(source) ? Names.canonical(rule) : rule,
                key -> new Written(rule, new LinkedHashMap<>()))
            .properties()
            .put(property, value);
      }
    }
    List<Written> written = new ArrayList<>(named.values());
    if (!listSeen) {
      items.forEach((index, item) -> written.add(new Written(nameOf(index, item), item)));
    }
    listSeen |= emptyList || !items.isEmpty();
    add(written);
  }

  private void add(List<Written> ofOneSource) {
    Set<String> seen = new HashSet<>();
    for (Written rule : ofOneSource) {
      String id = Names.canonical(rule.name());
      String ownName = rule.properties().getOrDefault("name", id);
      if (!seen.add(id) || !Names.canonical(ownName).equals(id)) {
        throw new InvalidConfigurationException(
            "ratelimit.rules." + rule.name() + ".name",
            rule.properties().getOrDefault("name", rule.name()),
            "two rules have this name, or one rule has two",
            "one name for each rule, differing in more than case and punctuation");
      }
      rules.computeIfAbsent(id, key -> new ArrayList<>()).add(rule);
    }
  }

  private static String nameOf(String index, Map<String, String> item) {
    String name = item.get("name");
    if (name == null) {
      throw new InvalidConfigurationException(
          "ratelimit.rules[" + index + "].name",
          null,
          "missing (a list replaces a lower one whole)",
          "a name on every rule of a list; to change one property, ratelimit.rules.NAME.PROPERTY");
    }
    return name.strip();
  }

  /** The property that the words from {@code start} on spell, in its dashed form, or null. */
  private static @Nullable String propertyOf(List<String> words, int start) {
    if (start >= words.size()) {
      return null;
    }
    List<String> rest = words.subList(start, words.size());
    String last = Names.canonical(rest.get(rest.size() - 1));
    if (Names.canonical(rest.get(0)).equals("tiers")) {
      return rest.size() >= 3 && (last.equals("limit") || last.equals("burst"))
          ? "tiers[" + String.join("-", rest.subList(1, rest.size() - 1)) + "]." + last
          : null;
    }
    boolean indexed = last.matches("\\d+");
    String spelt =
        Names.canonical(String.join("", rest.subList(0, rest.size() - (indexed ? 1 : 0))));
    return RuleText.propertyNames().stream()
        .filter(
            known -> Names.canonical(known).equals(spelt) && (!indexed || LISTS.contains(known)))
        .findFirst()
        .map(known -> indexed ? known + "[" + last + "]" : known)
        .orElse(null);
  }

  /**
   * A higher source wins for each property, a list counting as one. The lowest spells the names.
   */
  private static RuleText merge(List<Written> layers) {
    Map<String, String> merged = new LinkedHashMap<>();
    Map<String, String> tierSpellings = new HashMap<>();
    for (int i = layers.size() - 1; i >= 0; i--) {
      Map<String, String> layer = layers.get(i).properties();
      Set<String> replaced =
          layer.keySet().stream().map(RulesReader::base).collect(Collectors.toSet());
      merged.keySet().removeIf(key -> LISTS.contains(base(key)) && replaced.contains(base(key)));
      layer.forEach(
          (property, value) -> {
            int end = property.startsWith("tiers[") ? property.lastIndexOf(']') : 0;
            String tier = property.substring(0, end);
            String spelling = tierSpellings.computeIfAbsent(Names.canonical(tier), key -> tier);
            merged.put(spelling + property.substring(end), value);
          });
    }
    String name = layers.get(layers.size() - 1).name();
    return new RuleText(name, "ratelimit.rules." + name + ".", merged);
  }

  private static String base(String property) {
    return property.replaceFirst("\\[.*", "");
  }
}
